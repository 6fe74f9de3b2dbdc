"""Finding out what a target takes, from a few small cases of each operator and type."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from cases.authoring.generator import GENERATORS
from cases.capabilities import LAYOUTS, Capabilities, is_a_list
from cases.case import Answer, Case, Kind, Status
from cases.derive.expansion import Expansion
from cases.formats.reading import BadInput
from cases.ids import ExampleId
from cases.plugins import load_generators
from conformance.targets import Target, request_for
from reference.hal import Lifetime

# Of each type. Some will be declined for a reason that is not the operator's or the type's.
EXAMPLES = 4
STRICTEST = Capabilities(dynamic_outputs=False, dynamic_inputs=False, empty_tensors="none", runtime_parameters=False)
# Each is claimed if the target takes most of the cases that it adds.
FEATURES: list[dict[str, object]] = [
    {"dynamic_outputs": True},
    {"dynamic_inputs": True},
    {"runtime_parameters": True},
    {"empty_tensors": "computed"},
    {"empty_tensors": "fed"},
]


def probe(target: Target, operators: Sequence[str]) -> Capabilities:
    """What the target seems to claim. Raises BadInput if it takes nothing."""
    cases = [case for operator in operators for case in _probes(operator)]
    answers = dict(_ask(target, [case for case in cases if not STRICTEST.lacks_for(case)]))
    taken = [case for case, answer in answers.items() if _takes(answer)]
    if not taken:
        raise BadInput("the target declines every case with static shapes, so there is nothing to claim")
    found = replace(
        STRICTEST,
        hal=max(case.hal for case in taken),
        operators=tuple(sorted({case.operator for case in taken})),
        types=tuple(sorted({type for case in taken for type in _types(case)})),
        layouts=tuple(each for each in LAYOUTS if _takes_layout(each, taken)) or LAYOUTS,
        values=any(output.data is not None for answer in answers.values() for output in answer.outputs),
    )
    for keys in FEATURES:
        wider = replace(found, **keys)
        asked = _ask(target, [case for case in cases if found.lacks_for(case) and not wider.lacks_for(case)])
        outcomes = Counter(_takes(answer) for _, answer in asked)
        found = wider if outcomes[True] > outcomes[False] else found
    return found


def _probes(operator: str) -> list[Case]:
    load_generators()
    expansion, met = Expansion(operator, wants_values=False), Counter[object]()
    for generator in (each for each in GENERATORS[operator] if each.is_varied and not each.breaks):
        for number, example in enumerate(() if generator.makes_graphs else generator.examples("probe")):
            is_empty = any(array is not None and not array.size for array in example.inputs)
            sort = example.typing, is_empty
            met[sort] += 1
            if met[sort] <= (1 if is_empty else EXAMPLES):
                expansion.add_either(ExampleId(f"probe/{operator.lower()}", f"{generator.name}-{number}"), example)
    valid = (case for case in expansion.cases(store=None) if case.expected and case.kind is not Kind.INVALID)
    return [case for case in valid if case.inputs is not None and case.expected and not case.expected.optional]


def _ask(target: Target, cases: Sequence[Case]) -> Iterator[tuple[Case, Answer]]:
    return zip(cases, target.answers([request_for(target.claims, case) for case in cases]), strict=True)


def _takes(answer: Answer) -> bool:
    return answer.status is Status.OK


def _takes_layout(layout: str, taken: Sequence[Case]) -> bool:
    others = Capabilities(layouts=tuple(set(LAYOUTS) - {layout}))
    return any(others.lacks_for_example(case.model, case.inputs) for case in taken)


def _types(case: Case) -> Iterator[str]:
    for operand in (operand for graph in case.model.graphs() for operand in graph.operands):
        # An omitted operand's type would claim real tensors of that type too.
        if operand.type.is_tensor and not is_a_list(operand) and operand.lifetime is not Lifetime.NO_VALUE:
            yield operand.type.value
