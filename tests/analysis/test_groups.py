"""A group is one fault: what is told apart, what is joined, in which order, and what counts as new."""

import contextlib
import json
import tempfile

import pytest

from cases.case import Answer, Output, Status
from conformance.cli import main
from conformance.judge.messages import is_specific, reason_in, symptom_in
from conformance.results.report import Test as Comparison
from conformance.results.report import in_words
from conformance.runtimes.logs import with_log
from conformance.targets.builtin import BuiltinTarget
from reference.hal import Call, InvalidModel, feed, plan_of

UNARY = "ABS,EXP,FLOOR,NEG,SIN"


class Faulty(BuiltinTarget):
    """Our converter. `spoil` is given each operation of the selected operators, and may give another answer."""

    is_complete = False
    spoil, operators = None, ()

    def answer(self, request):
        answer = super().answer(request)
        with contextlib.suppress(InvalidModel):
            for step in plan_of(request.model).steps if answer.status is Status.OK else ():
                op = Call(step, feed(request.model, request.inputs))
                if op.operator in Faulty.operators and (spoiled := Faulty.spoil(op)):
                    return WRONG if spoiled is True else spoiled
        return answer


WRONG = Answer(Status.OK, (Output((7,) * 7),))
TARGET = "Faulty"


def aborting(log):
    return Answer(Status.CRASH, message=f"died: Aborted\n{log}")


def is_half(op):
    return op.input.type == "TENSOR_FLOAT16"


def is_skewed(op):
    return op.nchw and op.stride_h != op.stride_w


@pytest.fixture
def run(nnconform, monkeypatch, in_process):
    in_process(Faulty)

    def run(operators, spoil, *options):
        monkeypatch.setattr(Faulty, "spoil", spoil)
        monkeypatch.setattr(Faulty, "operators", operators.split(","))
        ran = nnconform("run", "--op", operators, "--target", TARGET, *options)
        ran.causes = [group["cause"] for group in ran.report["groups"]]
        return ran

    return run


def conditions(ran, *sorts):
    """Of each group, what is confirmed and what is not, unless one of these is named."""
    tests = (
        [test for sort in sorts or ("confirmed", "unconfirmed") for test in group[sort]]
        for group in ran.report["groups"]
    )
    return [sorted(in_words([Comparison(*test)]) for test in some) for some in tests]


HALF = "input.type == 'TENSOR_FLOAT16'"


def new_in(ran):
    return [each["subject"] for each in ran.report["comparison"]["changes"] if each["kind"] == "newly_failing"]


@pytest.mark.parametrize(
    "messages",
    [
        ["cannot open /tmp/tmpk_xwqz/model", "cannot open /var/tmp/abcdef/model"],
        ["cannot map blob-XaBcDe.bin", "cannot map blob-qWErTy.bin"],
        ["cannot map tmpkqxwzy", "cannot map tmp_a3bq"],
        ["bad handle 0x7f3a20 for CONV_2D [1,2,3]", "bad handle 0xdeadbeef for ADD [4]"],
        ["no room for (1, 2) of float32", "no room for (3,) of uint8"],
        ["job 550e8400-e29b-41d4-a716-446655440000 is lost", "job abcdefab-e29b-41d4-a716-44665544000f is lost"],
        ["failed on add/seed0/round0/a-1/static@1.2", "failed on sub/seed0/round0/b-2/unknown-rank@aidl2"],
        ["died: Aborted\nfree(): invalid pointer", "died: Aborted\ncorrupted size vs. prev_size", "died: Aborted"],
        ["died: Segmentation fault\nloading", "died: Segmentation fault\nconverting"],
        [f"died: Aborted\n{name}: ./a/Pad.cpp:7: void Pad(): Assertion `n > 0' failed." for name in ("w-1f", "w-e9")],
    ],
)
def test_one_fault_has_one_symptom(messages):
    assert len(set(map(symptom_in, messages))) == 1


@pytest.mark.parametrize(
    "routine",
    [
        "Manager I 12-31 14:49:25  5673  5673 Manager.cpp:1319] findAvailableDevices",
        "W1229 10:00:01.5 77 registry.cc:7] asserts are off",
        "INFO: [accelerator_registry.cc:54] registered",
    ],
)
def test_a_routine_line_of_the_log_is_not_taken_for_the_cause_of_a_death(routine):
    def symptom(*lines):
        return symptom_in(with_log("died: Aborted", "\n".join(lines).encode()))

    assert symptom(routine) == symptom(routine, routine) == "died: Aborted"
    assert symptom(routine, "the layout is lost", routine) == "died: Aborted: the layout is lost"


def test_other_faults_have_other_symptoms():
    logs = [
        "w: ./a/Pad.cpp:7: void Pad(): Assertion `n > 0' failed.",
        "w: ./a/Pad.cpp:7: void Pad(): Assertion `n > 1' failed.",
        "w: ./a/Pad.cpp:90: void Pad(): Assertion `n > 1' failed.",
        "w: ./a/Mean.cpp:7: void Pad(): Assertion `n > 1' failed.\ncore dumped",
        "F1229 10:00:01 pad.cc:7] Check failed: n > 1 (0 vs. 1)\n*** Check failure stack trace: ***",
        "terminate called after throwing an instance of 'std::out_of_range'\n  what():  vector::at",
        "the layout is lost",
        *(f'Traceback:\n  File "/a/driver.py", line {line}, in pad\nAssertionError' for line in (3, 8)),
    ]
    symptoms = {symptom_in(f"died: Aborted\n{log}") for log in logs}
    assert len(symptoms) == len(logs)
    assert all(map(is_specific, symptoms))
    bare = ["died: Aborted", "error: ", "error at the stage execute: ANeuralNetworksExecution_compute gave OP_FAILED"]
    assert not any(is_specific(symptom_in(each)) for each in bare)


def test_a_reason_keeps_types_and_other_operators():
    assert reason_in("unsupported: operation 3 (ADD): no QAsymmU8 in [1,2]", "ADD") == "no QAsymmU8 in #"
    assert reason_in("unsupported: operation 0 (CONV_2D): no TENSOR_INT32", "ADD") == "CONV_2D: no TENSOR_INT32"


def test_a_message_of_shared_code_is_one_group(run, nnconform, tmp_path):
    def spoil(op):
        with tempfile.NamedTemporaryFile() as file:
            return is_half(op) and Answer(Status.ERROR, message=f"{op.operator}: cannot map {file.name}")

    ran = run(UNARY, spoil)
    assert ran.causes == [f"several operators: rejected_valid: error: #: cannot map #, only with {HALF}"]
    assert "ABS, EXP, FLOOR, NEG, SIN" in ran.out
    (tmp_path / "known.toml").write_text(nnconform("known", ran.folder).out)
    assert run(UNARY, spoil, "--known", tmp_path / "known.toml").status == 0


def test_a_message_that_is_given_for_everything_joins_nothing(run):
    def spoil(op):
        fails = is_half(op) if op.operator == "FLOOR" else op.has_all_attributes and op.axis < 0
        return fails and Answer(Status.ERROR, message="could not convert the model")

    assert conditions(run("FLOOR,GATHER", spoil)) == [[HALF], ["axis < 0"]]


def test_only_what_was_asked_about_is_stated_as_a_fact(run):
    guessed = run("MAX_POOL_2D", is_half, "--no-shrink")
    assert (conditions(guessed, "confirmed"), conditions(guessed, "unconfirmed")) == ([[]], [[HALF]])
    assert conditions(run("MAX_POOL_2D", is_half), "confirmed") == [[HALF]]


def test_many_operators_that_fail_under_one_condition_are_one_group(run):
    assert run(UNARY, is_half).causes == [f"several operators: shape_mismatch, only with {HALF}"]
    assert len(run("ABS,EXP", is_half).causes) == 2


def test_a_few_cases_that_all_fail_are_not_taken_for_one_fault(run, nnconform, tmp_path):
    assert run(UNARY, lambda op: True, "--no-shrink").causes == ["several operators: shape_mismatch"]
    cases = [json.loads(line) for line in nnconform("cases", "--op", UNARY, "--hal", "1.3").out.splitlines()]
    plain = (case for case in cases if "/static@" in case["name"] and len(case["model"]["operations"]) == 1)
    one_each = {case["model"]["operations"][0]["type"]: case for case in plain if case["expected"]["status"] == "ok"}
    (tmp_path / "few.json").write_text(json.dumps(list(one_each.values())))
    assert len(run(UNARY, lambda op: True, tmp_path / "few.json", "--no-shrink").causes) == 5


def test_operators_that_fail_now_and_then_are_not_taken_for_one_fault(run):
    ran = run(UNARY, lambda op: op.input.data is not None and sum(op.input.data.tobytes()) % 4 == 3, "--no-shrink")
    assert {cause.partition(":")[0] for cause in ran.causes} == set(UNARY.split(","))


def test_operators_that_fail_under_conditions_of_their_own_stay_apart(run):
    ranks = dict(zip(UNARY.split(","), (1, 2, 3, 4, 2), strict=True))
    assert len(run(UNARY, lambda op: len(op.input.shape or ()) == ranks[op.operator], "--no-shrink").causes) == 5


@pytest.mark.parametrize("seed", range(3))
def test_what_the_failing_cases_have_in_common_is_said(run, seed):
    ran = run("MAX_POOL_2D", is_skewed, "--seed", seed)
    assert conditions(ran) == [["nchw", "stride_w != stride_h"]]


def test_nothing_is_made_up_of_cases_that_have_nothing_in_common(run):
    ran = run("MAX_POOL_2D", lambda op: op.input.data is not None and sum(op.input.data.tobytes()) % 7 == 3)
    assert conditions(ran) == [[]]


def test_a_fault_with_no_condition_does_not_take_the_graphs_that_fail_for_a_neighbour(
    nnconform, monkeypatch, in_process
):
    def spoil(op):
        return op.operator == "PAD" or (op.input.data is not None and sum(op.input.data.tobytes()) % 7 == 3)

    in_process(Faulty)
    monkeypatch.setattr(Faulty, "spoil", spoil)
    monkeypatch.setattr(Faulty, "operators", ["MAX_POOL_2D", "PAD"])
    groups = nnconform("run", "--op", "MAX_POOL_2D", "--target", TARGET).report["groups"]
    assert {group["cause"].partition(":")[0] for group in groups} == {"MAX_POOL_2D", "PAD"}


class LosesUnusedOutputs(BuiltinTarget):
    is_complete = False

    def answer(self, request):
        model, answer = request.model, super().answer(request)
        used = {*model.outputs, *(index for each in model.operations for index in each.inputs)}
        loses = any(each.type == "SPLIT" and not used.issuperset(each.outputs) for each in model.operations)
        return WRONG if loses and answer.status is Status.OK else answer


def test_graphs_that_fail_for_an_unused_output_shrink_to_the_operation_that_has_it(nnconform, in_process):
    in_process(LosesUnusedOutputs)
    ran = nnconform("run", "--op", "SPLIT,RELU,LOGISTIC", "--hal", "1.3", "--target", "LosesUnusedOutputs")
    assert {row["operator"] for row in ran.report["mismatches"]} > {"SPLIT"}
    assert [[each["type"] for each in group["case"]["model"]["operations"]] for group in ran.report["groups"]] == [
        ["SPLIT"]
    ]


def test_two_faults_of_one_operator_are_two_groups_also_in_a_merge(run, tmp_path):
    def spoil(op):
        return op.nchw or is_half(op)

    whole = run("MAX_POOL_2D", spoil)
    assert whole.causes == [f"MAX_POOL_2D: shape_mismatch, only with {each}" for each in (HALF, "nchw")]
    assert ["nchw: True" in group["description"] for group in whole.report["groups"]] == [False, True]
    shards = [run("MAX_POOL_2D", spoil, "--shard", f"{n}/2").folder.rename(tmp_path / str(n)) for n in (1, 2)]
    main(["merge", *map(str, shards), "--out", str(tmp_path / "all")])
    merged = json.loads((tmp_path / "all/report.json").read_text())["groups"]
    assert [(each["cause"], each["failures"]) for each in merged] == [
        (each["cause"], each["failures"]) for each in whole.report["groups"]
    ]


def test_a_fault_of_a_constant_operand_is_one_group_on_either_side(run):
    def misreads_a_constant(op):
        constants = [each for each in (op.a, op.b) if each.lifetime == "CONSTANT"]
        return len(constants) == 1 and len(constants[0].shape) == 2

    assert conditions(run("MUL", misreads_a_constant, "--hal", "1.3"), "confirmed") == [["constant.rank == 2"]]


def test_a_second_fault_with_an_old_cause_is_new_on_another_seed(run):
    run("MAX_POOL_2D", is_skewed, "--no-shrink")
    assert run("MAX_POOL_2D", is_skewed, "--no-shrink", "--seed", 1, "--since-last").status == 0
    ran = run("MAX_POOL_2D", lambda op: is_skewed(op) or is_half(op), "--no-shrink", "--seed", 2, "--since-last")
    assert (ran.status, bool(new_in(ran))) == (1, True)


@pytest.mark.parametrize("seed", [0, 1])
def test_another_assertion_is_new_and_one_that_moved_is_not(run, seed):
    def asserting(log, *options):
        return run(
            "FLOOR",
            lambda op: is_half(op) and aborting(log),
            "--no-shrink",
            "--since-last",
            "--seed",
            next(seeds),
            *options,
        )

    seeds = iter([0, seed, 2 * seed])
    asserting("floor.cc:10: assertion failed: is_aligned", "--accept")
    assert asserting("floor.cc:14: assertion failed: is_aligned").status == 0
    assert new_in(asserting("floor.cc:14: assertion failed: has_room")) == [
        "FLOOR: crash: died: Aborted: floor.cc:14: assertion failed: has_room"
    ]


def test_the_worst_come_first(run):
    answers = dict(ABS=Answer(Status.ERROR, message="no"), EXP=aborting(""), FLOOR=WRONG)
    ran = run("ABS,EXP,FLOOR", lambda op: answers[op.operator], "--no-shrink")
    assert [group["verdict"] for group in ran.report["groups"]] == ["shape_mismatch", "crash", "rejected_valid"]
    assert sorted(ran.causes, key=ran.out.index) == ran.causes


def test_declined_cases_are_grouped_by_operator_and_reason(run):
    def spoil(op):
        rank = len(op.input.shape or ())
        message = f"no TENSOR_FLOAT16 in {op.input.shape or [1]}" if is_half(op) else rank > 2 and f"rank {rank}"
        return message and Answer(Status.UNSUPPORTED, message=message)

    ran = run("ABS,FLOOR", spoil)
    declined = ran.report["declined"]
    reasons = [(operator, reason) for operator in ("ABS", "FLOOR") for reason in ("no TENSOR_FLOAT16 in #", "rank #")]
    assert [(each["operator"], each["reason"]) for each in declined] == reasons
    checks = sum(cases * outcomes.count("u") for each in declined for _, _, _, outcomes, cases, *_ in each["tallies"])
    assert checks == sum(verdicts.get("unsupported", 0) for verdicts in ran.report["summary"][TARGET].values())
    assert all("no TENSOR_FLOAT16 in" in (ran.folder / name).read_text() for name in ("report.html", "summary.md"))
    (again,) = run("FLOOR", spoil, declined[-1]["example"]["case"]).report["declined"]
    assert again["message"] == declined[-1]["message"]
