"""The names, kinds and ids in a commit, listed when first needed and kept for the process."""

from siftline.git import Git
from siftline.tree.base import Listing

_FOLDERS_ONE_BY_ONE = 6
"""A reader of a few files lists only their folders. After this many, listing the whole commit is cheaper."""
_MAX_COMMITS, _MAX_ENTRIES = 512, 300_000
NO_ID = "0" * 40
_NO_ENTRY = f"000000 none {NO_ID}"


class Entries:
    """What `ls-tree` has said of a commit so far. Paths start at the top of the repository."""

    def __init__(self, git: Git, commit: str) -> None:
        self._git, self._commit = git, commit
        self._whole = False
        self._folders: dict[str, Listing] = {}
        self.by_path = {"": f"040000 tree {commit}"}
        """Each entry's mode, type and id, as Git prints them."""
        self.lacking: frozenset[str] = frozenset()

    def listing(self, folder: str) -> Listing | None:
        if not self._whole and folder not in self._folders:
            if len(self._folders) >= _FOLDERS_ONE_BY_ONE:
                self.load_all()
            elif self.entry(folder[:-1]).startswith("04"):
                self._load(folder, self.by_path[folder[:-1]].split()[2])
        return self._folders.get(folder)

    def entry(self, path: str) -> str:
        if path not in self.by_path:
            self.listing(path[: path.rfind("/") + 1])
        return self.by_path.get(path, _NO_ENTRY)

    def load_all(self) -> None:
        if not self._whole:
            self._load("", self._commit, "-r", "-t")
            self._whole = True

    def _load(self, top: str, tree: str, *recursion: str) -> None:
        folders = {top: Listing([], [], [], [])}
        by_path = self.by_path
        for line in self._git.fields("ls-tree", "-z", *recursion, "--end-of-options", tree):
            entry, _, path = line.partition("\t")
            path = top + path
            cut = path.rfind("/") + 1
            name, listing = path[cut:], folders.get(path[:cut])
            # Git never makes such names, and a walk that followed one would go round for ever.
            if listing is None or name in ("", ".", ".."):
                continue
            by_path[path] = entry
            if entry.startswith("10"):
                listing.files.append(name)
            elif entry.startswith("04"):
                listing.dirs.append(name)
                if recursion:
                    folders[path + "/"] = Listing([], [], [], [])
            else:
                (listing.links if entry.startswith("12") else listing.specials).append(name)
        for listing in folders.values():
            listing.files.sort()
        self._folders.update(folders)

    def find_lacking(self) -> None:
        """Some versions of Git die at each blob that a partial clone lacks, so all are found at once."""
        objects = self._git.text(
            "rev-list", "--objects", "--missing=print", "--quiet", f"{self._commit}^{{tree}}"
        )
        self.lacking = frozenset(line[1:] for line in objects.split("\n") if line.startswith("?"))


_recent: dict[tuple[Git, str], Entries] = {}


def entries_of(git: Git, commit: str) -> Entries:
    """Those of recent commits are kept in each process, so that a pickled tree is small."""
    if not (found := _recent.pop((git, commit), None)):
        found, held = Entries(git, commit), 0
        for count, (key, entries) in enumerate(reversed(list(_recent.items()))):
            held += len(entries.by_path)
            if count and (held > _MAX_ENTRIES or count >= _MAX_COMMITS):
                _recent.pop(key, None)
    _recent[git, commit] = found
    return found
