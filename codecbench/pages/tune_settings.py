"""What to set, and what to do besides, to follow the advice."""

from collections.abc import Iterator

from codecbench.pages.tune_words import answers, codec_name, listed
from codecbench.render import document as doc
from codecbench.results.tune import Config, TuneResult


def in_full(result: TuneResult) -> Iterator[doc.Block]:
    yield doc.Heading("What to set")
    yield doc.Tabs(_codes(result.config))
    yield from _steps(result)
    yield from map(doc.Note, _prerequisites(result))
    if stock := result.stock_config:
        plan = (f"{each.title.lower()} {stock.plan[each.stage]}" for each in answers(result))
        title = f"The settings with no prerequisite: {', '.join(plan)}"
        yield doc.Details(title, [doc.Tabs(_codes(stock))])


def in_brief(result: TuneResult) -> Iterator[doc.Block]:
    yield doc.Heading("What to set")
    yield _codes(result.config)[0]
    yield from _steps(result)
    yield doc.Bullets(_prerequisites(result))


def _codes(config: Config) -> list[doc.Code]:
    return [doc.Code(each.text, each.title, each.language) for each in config.snippets]


def _steps(result: TuneResult) -> Iterator[doc.Block]:
    for step in dict.fromkeys(step for each in answers(result) for step in each.advice.steps):
        yield doc.Code(step.code, step.text) if step.code else doc.Paragraph(step.text)


def _prerequisites(result: TuneResult) -> list[str]:
    """Each one once, with what to use in its absence."""
    fallbacks: dict[str, list[str]] = {}
    for _, title, advice in answers(result):
        if advice.prerequisite and advice.without_prerequisite:
            fallback = f"{codec_name(advice.without_prerequisite)} for the {title.lower()}"
            fallbacks.setdefault(advice.prerequisite, []).append(fallback)
    return [f"{needs} Without it, use {listed(uses)}." for needs, uses in fallbacks.items()]
