"""From a case and a target's answer to a verdict, and whether a failure is a known one."""
