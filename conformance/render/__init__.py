"""A report in the terminal, and as Markdown, JUnit XML and a page. It computes no result, and reads no case."""
