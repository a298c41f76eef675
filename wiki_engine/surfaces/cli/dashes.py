"""Tell a command's text from its options, where the text starts with a dash."""

import re
from difflib import get_close_matches

import click

_LIKE_AN_OPTION = re.compile(r"--?[A-Za-z][\w-]*")
_MISTYPED = 0.8  # difflib's ratio, from which a word is taken for a slip in an option's name


class TextCommand(click.Command):
    """`- a list item`, `-5` and `--force is banned` are text. So is a lone `--force`, where nothing else could be."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if ctx.resilient_parsing else self._text_last(ctx, args))

    def _text_last(self, context: click.Context, arguments: list[str]) -> list[str]:
        """The same arguments, with the text after a `--`."""
        known = [option for option in self.get_params(context) if isinstance(option, click.Option)]
        takes_value = {name: not option.is_flag for option in known for name in option.opts + option.secondary_opts}
        options: list[str] = []
        unknown: list[str] = []
        text: list[str] = []
        rest = iter(arguments)
        for word in rest:
            name = word.partition("=")[0]
            if word == "--":
                text += rest
            elif takes_value.get(word):
                value = next(rest, None)
                if value is None:
                    return [*options, word]  # click says what is missing
                options += [word, value]
            elif name in takes_value or (takes_value.get(word[:2]) and word[2:].isdigit()):
                options.append(word)
            elif _LIKE_AN_OPTION.fullmatch(name):
                unknown.append(word)
            else:
                text.append(word)
        is_sought = self.name in ("search", "recall") and len(unknown) == 1 and not text
        if is_sought and not get_close_matches(unknown[0], takes_value, 1, _MISTYPED):
            return [*options, "--", *unknown]
        return [*options, *unknown, "--", *text]
