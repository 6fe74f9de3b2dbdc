"""What a driver for each HAL version converts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import accumulate

from conformance.converter.emitter import Lowering
from conformance.converter.lowerings import LOWERINGS
from reference.hal import SIGNATURES, Hal, Model, Plan, validate


@dataclass(frozen=True)
class Policy:
    """A HAL version, and the lowering of each operator that it has."""

    hal: Hal
    lowerings: Mapping[str, Lowering]

    def admit(self, model: Model) -> Plan:
        """Refuse a malformed model, or one with an operator, a type or a form from a later version."""
        return validate(model, self.hal)

    def extended_to(self, hal: Hal) -> "Policy":
        """The next version's policy: this one, and the operators that `hal` introduces."""
        added = {name: lowering for name, lowering in LOWERINGS.items() if SIGNATURES[name].since is hal}
        return Policy(hal, {**self.lowerings, **added})

    def overriding(self, **lowerings: Lowering) -> "Policy":
        """A copy with other lowerings for the operators that the keywords name."""
        return replace(self, lowerings={**self.lowerings, **lowerings})


POLICIES = {policy.hal: policy for policy in accumulate(Hal, Policy.extended_to, initial=Policy(Hal.V1_0, {}))}
