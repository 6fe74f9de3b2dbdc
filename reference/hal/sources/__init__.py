"""Where each rule comes from, and which models Android's own validation lets through to a driver.

"Android" is the NeuralNetworks module of Android 13.
"""

from reference.hal.sources.android_validation import passes_android_validation, versions_that_stop
from reference.hal.sources.applicability import rules_of
from reference.hal.sources.attribution import source_of_constraint, source_of_results
from reference.hal.sources.source import Authority, Source

__all__ = [
    "Authority",
    "Source",
    "passes_android_validation",
    "rules_of",
    "source_of_constraint",
    "source_of_results",
    "versions_that_stop",
]
