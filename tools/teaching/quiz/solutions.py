"""The instructor's manual: worked solutions to each chapter's unsolved problems."""

import io
import re
from contextlib import redirect_stdout
from html import escape

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from logitbook.progress import progress
from teaching.quiz.html import page
from teaching.quiz.paper import derivations, exercises
from teaching.quiz.question import Derivation, Exercise, unindent


def solve(exercise: Exercise) -> str:
    """Run one of the bank's own solutions, and return what it prints."""
    with redirect_stdout(io.StringIO()) as printed:
        exec(f"{unindent(exercise.setup)}\n{unindent(exercise.solution)}", {})
    return printed.getvalue()


def typeset(markdown: str) -> str:
    """Turn Markdown into HTML, and its LaTeX into MathML, which needs no script."""
    parser = MarkdownIt().enable("table")
    parser.use(dollarmath_plugin, renderer=_mathml, allow_labels=False)
    return parser.render(unindent(markdown))


def _mathml(latex: str, options: dict[str, bool]) -> str:
    # latex2mathml knows `aligned` only by this other name.
    latex = latex.replace("{aligned}", "{align*}")
    mathml = convert(latex, display="block" if options["display_mode"] else "inline")
    # It leaves no space beside the name of a function, such as log.
    return re.sub(r"<mi>(?=[a-z]{2,}<)", '<mi class="function">', mathml)


def manual(chapters: list[int]) -> str:
    links = ", ".join(f'<a href="#chapter-{n}">{n}</a>' for n in chapters)
    parts = [f"<nav><p>Chapters: {links}</p></nav>"]
    with progress(len(chapters), "chapters") as bar:
        for chapter in chapters:
            parts.append(
                f'<h2 class="chapter" id="chapter-{chapter}">Chapter {chapter}</h2>'
            )
            worked = [_exercise(exercise) for exercise in exercises(chapter)]
            worked += [_derivation(derivation) for derivation in derivations(chapter)]
            for letter, solution in zip("ABCD", worked, strict=False):
                parts.append(f"<h3>Exercise {chapter}.{letter}</h3>{solution}")
            bar.update()
    return page("Solutions to the further problems", "\n".join(parts))


def _exercise(exercise: Exercise) -> str:
    return (
        f"<p>{escape(exercise.task)}</p><pre>{escape(unindent(exercise.setup))}</pre>"
        f"<h4>Solution</h4><pre>{escape(unindent(exercise.solution))}</pre>"
        f'<pre class="output">{escape(solve(exercise))}</pre>'
        f"<p>{escape(exercise.marking)}</p>"
    )


def _derivation(derivation: Derivation) -> str:
    return f"{typeset(derivation.task)}<h4>Solution</h4>{typeset(derivation.solution)}"
