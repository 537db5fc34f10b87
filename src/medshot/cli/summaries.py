"""What is said of a new model."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from medshot.cli.display import console, show_table
from medshot.cli.messages import lines_of, printable
from medshot.core.extras import has_extra
from medshot.core.model import Model
from medshot.core.wording import counted
from medshot.span.model import SpanModel

if TYPE_CHECKING:
    from medshot.training.distilling import Distilled


def show_learned(model: Model, remarks: list[Warning | str], folder: str) -> None:
    total = counted(sum(model.mentions.values()), "mention")
    console().print(f"Learned {counted(len(model.labels), 'label')} from {total}.")
    show_table(["Label", "Mentions"], model.mentions.items())
    lines = [line for remark in remarks for line in lines_of(remark, "Note: ")]
    if isinstance(model, SpanModel):
        lines += [_depth(model), *_estimate(model)]
    if model.dev_f1 is not None:
        lines.append(
            f"F1 on the dev notes is {100 * model.dev_f1:.1f}. They guided the learning, so expect "
            "a little less on new notes."
        )
    _show(lines, folder)


def _depth(model: SpanModel) -> str:
    from medshot.learner import ENOUGH_TO_TUNE, could_tune

    if model.manifest.depth == "encoder":
        return (
            "The whole encoder was trained. Its weights may remember parts of the examples, so "
            "guard the model as you do them."
        )
    if not could_tune(model.mentions):
        needs = "" if has_extra("train") else ", and with the `train` extra installed"
        return (
            f"Only the label vectors were fitted. From {ENOUGH_TO_TUNE} mentions of each label"
            f"{needs}, the whole encoder is trained."
        )
    how = "leave out --set depth" if has_extra("train") else "install the `train` extra"
    return (
        "Only the label vectors were fitted. These examples are enough to train the whole encoder, "
        f"which adds a point or two of F1, and more with thousands of sentences: {how}."
    )


def _estimate(model: SpanModel) -> Iterator[str]:
    from medshot.evaluation.estimate import FEWEST_MENTIONS, FEWEST_NOTES

    if (estimate := model.estimate) is None:
        yield (
            f"How good it is cannot be told: cross-validation needs {FEWEST_NOTES} notes and "
            f"{FEWEST_MENTIONS} mentions, on the bundled encoder."
        )
        return
    f1, low, high, names = (f"{100 * rate:.0f}" for rate in estimate[:4])
    stage = ", before the encoder was trained," * (model.manifest.depth == "encoder")
    yield (
        f"Cross-validated F1{stage} is {f1} (95% interval {low} to {high}) on "
        f"{counted(estimate.notes, 'note')}; the label names alone get {names}. That holds for "
        "notes like these examples."
    )
    if estimate.names_f1 > estimate.f1 + 0.02:
        yield "The examples made it worse. Check that each marks every mention, in the same way."
    if estimate.neediest:
        yield f"Most in need of more examples: {', '.join(estimate.neediest)}."


def show_distilled(result: "Distilled", folder: str) -> None:
    _show(
        [
            f"The student learned from {counted(result.training_words, 'word')}. On "
            f"{result.held_out_words:,} others, it agrees with the teacher at F1 "
            f"{100 * result.agreement:.1f}. More text raises that.",
            f"Words a second: teacher {result.teacher_speed:,.0f}, "
            f"student {result.student_speed:,.0f}.",
        ],
        folder,
    )


def _show(lines: list[str], folder: str) -> None:
    lines += [
        f"Saved to {folder}. Next, tag notes, or score it on annotated ones that it has not seen:",
        f"  medshot tag NOTES -m {folder}",
        f"  medshot evaluate GOLD -m {folder}",
    ]
    console().print(printable("\n".join(lines)), soft_wrap=True)
