"""What an answer says about itself. Notices travel as codes, and are put into words only here."""

from collections import Counter
from collections.abc import Iterable, Iterator

from siftline.errors import SiftlineError
from siftline.language.kinds import is_code
from siftline.records import Item, Record, batches

_MAX_NAMED = 5
_MAX_FACT = 300
# What was not searched, by the code of its diagnostic or its key in the walk's summary.
_SKIPPED = {
    "binary_file_skipped": "binary files",
    "file_not_readable": "unreadable files",
    "directory_not_readable": "unreadable directories",
    "symlink_skipped": "symbolic links",
    "special_file_skipped": "submodules and special files",
    "max_file_bytes_exceeded": "files that are too large",
    "withheld": "withheld credential files",
    "ignored": "ignored files and directories",
}
# The stages' own words for these have advice for someone at a shell.
_WARNINGS = {
    "not_utf8": "in another encoding than UTF-8, so a match may be hidden",
    "shallow_history": "this clone lacks older commits, so its oldest seems to add every line that it has",
}
_SENTENCES = {
    "no_files_selected": "The filters select no file: a glob matches a whole name (*word*), or with a slash "
    "a whole path from the repository root (**/dir/**); glob and type must both match",
    "started_again": "The results have changed since that cursor was given, so this is the first page again",
    "byte_limit": "The list stops at the limit of {limit} bytes; pass next_cursor for more",
    "text_limit": "The text stops at the limit of {limit} bytes; go on from line {line} of {path}",
    "ranges_left": "Ranges that did not fit: {count}",
    "lines_clipped": "Lines marked clipped are cut to {limit} characters",
    "context_dropped": "The context of the match did not fit; read it with read_file",
    "read_clipped": "Lines are cut at {limit} characters; search_code shows any part of one",
    "no_links": "Links are missing: {reason}",
    "unlinked": "No link, as the Git host lacks this version: {paths}",
    "no_definition": "No definition has this exact name; search_code finds its uses",
    "near_names": "No definition has this exact name; near spellings: {names}",
    "no_line": "The file has no line {line}",
    "cut": "Left out by max_results: {count}",
    "unjudged": "Not read by the model: {count} less likely symbols and files",
    "not_outlined": "Not outlined: files in a language with no parser ({count})",
    "model_not_ready": "Ranked by words alone, since the model is not on disk yet; it is being fetched",
    "model_unavailable": "Ranked by words alone, since the model could not be fetched: {reason}",
    "history_rules": "Merge commits, and changes to ignored and credential files, are never searched",
    "other_repositories": "Also in the repositories {names}",
}


def some_of(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(names[:_MAX_NAMED]) + more


class Notices:
    def __init__(self) -> None:
        self.skipped: Counter[str] = Counter()
        self.unsearched_repositories: dict[str, str] = {}
        self.said: dict[str, dict[str, object]] = {}
        """The facts of each notice, by its code."""
        self.files = 0
        self.is_about_code = False
        """Whether only code can be an answer, so that an image is not worth a notice."""
        self._counts: Counter[str] = Counter()
        self._warnings: dict[str, list[Record]] = {}

    def say(self, code: str, **facts: object) -> None:
        self.said[code] = facts

    def count(self, code: str, number: int) -> None:
        """Add to a notice whose one fact is a count."""
        if number:
            self._counts[code] += number
            self.say(code, count=self._counts[code])

    def watch(self, source: Iterable[Item]) -> Iterator[Item]:
        """A stream's results. Its diagnostics and summaries are noted here instead."""
        for item in batches(source):
            if isinstance(item, dict) and item["type"] in ("diagnostic", "summary"):
                self.take(item)
            else:
                yield item

    def take(self, record: Record) -> None:
        """Note a diagnostic or a summary."""
        if record["type"] == "diagnostic":
            self._note(record)
            return
        counts = Counter({key: value for key, value in record.items() if isinstance(value, int)})
        if record.get("stage") == "walk":
            self.files += counts["files"]
            self.skipped.update(withheld=counts["withheld"], ignored=counts["ignored"])
        self.count("cut", counts["cut"])
        self.count("unjudged", counts["unjudged"])

    def _note(self, diagnostic: Record) -> None:
        code, details = diagnostic["code"], diagnostic.get("details", {})
        if diagnostic["severity"] == "error":
            # A partial answer would look whole, so the call fails.
            raise SiftlineError(code, diagnostic["message"], details)
        if code == "ignore_rule_malformed":
            return  # Git passes over such a rule too, so nothing is missing from the answer.
        if code == "binary_file_skipped" and self.is_about_code and not is_code(diagnostic["path"]):
            return
        if code in _SKIPPED:
            self.skipped[code] += 1
        elif code == "no_definition" and details.get("near"):
            self.say("near_names", names=", ".join(details["near"]))
        elif code in ("no_definition", "model_not_ready"):
            self.say(code)
        else:
            self._warnings.setdefault(code, []).append(diagnostic)

    def sentences(self, *, found: bool, joined: bool = False) -> list[str]:
        """Ignored files are the rule, so they are mentioned only when nothing was `found`."""
        counts = {code: self.skipped[code] for code in _SKIPPED if not (found and code == "ignored")}
        unsearched = [f"{_SKIPPED[code]} ({count})" for code, count in counts.items() if count]
        repositories = [f"repository {id} ({code})" for id, code in self.unsearched_repositories.items()]
        unsearched += repositories if len(repositories) <= _MAX_NAMED else [some_of(repositories)]
        if joined and unsearched:
            unsearched = [", ".join(unsearched)]
        return [
            *(f"Not searched: {what}" for what in unsearched),
            *map(_warning, list(self._warnings.values())[:_MAX_NAMED]),
            *(_sentence(code, facts) for code, facts in self.said.items()),
        ]


def _sentence(code: str, facts: dict[str, object]) -> str:
    return _SENTENCES[code].format_map({key: str(fact)[:_MAX_FACT] for key, fact in facts.items()})


def _warning(diagnostics: list[Record]) -> str:
    """Any other diagnostics of one code, in the words of the first."""
    first = diagnostics[0]
    cause = _WARNINGS.get(first["code"], first["message"])
    if paths := some_of(dict.fromkeys(each["path"] for each in diagnostics if "path" in each)):
        return f"{paths[:_MAX_FACT]}: {cause[:_MAX_FACT]}"
    return cause[:1].upper() + cause[1:_MAX_FACT]
