"""Finds the rule that a reference means, and reads the files that it leads to. Only local files are read."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from hsearch.errors import GrammarError, Place, suggest
from hsearch.grammar.formats import Format, format_of, is_file, read_source
from hsearch.grammar.standards.document import Definition, Document, Reference
from hsearch.grammar.tokens import Source

_JSGF_SUFFIXES = (".gram", ".jsgf", ".jgram")
_MEDIA_TYPES = {"application/srgs": Format.ABNF, "application/srgs+xml": Format.XML}

Found = tuple[Document, Definition]


class Documents:
    """A grammar and the files that it leads to, each read once."""

    def __init__(self, source: Source, form: Format) -> None:
        self.first = _read(source, form)
        self._by_path = {Path(source.name).resolve(): self.first}
        self._imported: dict[Document, dict[str, list[Found]]] = {}
        self._imports_of(self.first)

    def find(self, reference: Reference, within: Document) -> Found:
        place = reference.call.place
        if within.form is Format.JSGF:
            return self._find_in_jsgf(reference, within)
        if not reference.file:
            return within, rule_of(within, reference.rule, place)
        other = self._open(_local_path(reference.file, within, place), place)
        if (
            other.form is Format.JSGF
            or _MEDIA_TYPES.get(reference.media_type or "", other.form) != other.form
        ):
            message = f"{reference.file} is {other.form.value}, not {reference.media_type or 'SRGS'}"
            raise GrammarError(message, place, "correct the reference or its type")
        if other.mode != within.mode:
            message = f"{reference.file} is in {other.mode} mode, and this grammar in {within.mode} mode"
            raise GrammarError(message, place, "keep speech and keys in separate grammars")
        if reference.rule:
            return other, rule_of(other, unquote(reference.rule), place, from_outside=other is not within)
        if "root" not in other.declared:
            raise GrammarError(f"{reference.file} has no root", place, f"name a rule: {reference.file}#rule")
        return other, other.rules[other.declared["root"]]

    def _find_in_jsgf(self, reference: Reference, within: Document) -> Found:
        grammar, rule, place = reference.file, reference.rule, reference.call.place
        if (not grammar and rule in within.rules) or _is_called(within, grammar):
            return within, rule_of(within, rule, place)
        imported = self._imports_of(within).get(rule, [])
        found = [(other, match) for other, match in imported if not grammar or _is_called(other, grammar)]
        if len(found) > 1:
            names = " or ".join(f"<{other.declared.get('name', '…')}.{rule}>" for other, _ in found)
            raise GrammarError(f"several imported grammars have a rule <{rule}>", place, f"write {names}")
        if found:
            return found[0]
        other = self._open_jsgf(grammar, within, place) if grammar else within
        return other, rule_of(other, rule, place, from_outside=other is not within)

    def _imports_of(self, document: Document) -> dict[str, list[Found]]:
        if document not in self._imported:
            imported = self._imported[document] = {}
            for entry in document.imports:
                other = self._open_jsgf(entry.file, document, entry.call.place)
                names = [name for name, rule in other.rules.items() if rule.public]
                for name in names if entry.rule == "*" else [entry.rule]:
                    found = other, rule_of(other, name, entry.call.place, from_outside=True)
                    if found not in imported.setdefault(name, []):
                        imported[name].append(found)
        return self._imported[document]

    def _open_jsgf(self, grammar: str, within: Document, place: Place | None) -> Document:
        """Packages are folders, below the importing file or the top of its own package; or they lie flat."""
        folder, parts = within.source.folder, grammar.split(".")
        top = [folder, *folder.parents][: within.declared.get("name", "").count(".") + 1][-1]
        stems = [top.joinpath(*parts), folder.joinpath(*parts), folder / grammar, folder / parts[-1]]
        for path in (f"{stem}{suffix}" for stem in stems for suffix in _JSGF_SUFFIXES):
            if is_file(path) and (other := self._open(Path(path), place)).form is Format.JSGF:
                return other
        fix = f"put it in {folder}, as {'/'.join(parts)}.gram; only local files are read"
        raise GrammarError(f"there is no JSGF grammar '{grammar}'", place, fix)

    def _open(self, path: Path, place: Place | None) -> Document:
        identity = path.resolve()
        if identity not in self._by_path:
            source = read_source(path, place)
            if (form := format_of(source)) in (Format.HSG, Format.FSG):
                fix = "include both files in a .hsg file"
                raise GrammarError(f"{path} is neither JSGF nor SRGS", place, fix)
            self._by_path[identity] = _read(source, form)
        return self._by_path[identity]


def rule_of(document: Document, name: str, place: Place | None, from_outside: bool = False) -> Definition:
    shown, where = document.shown(name), f" in {document.source.name}" if from_outside else ""
    if name not in document.rules:
        fix = suggest(name, document.rules, "define it, or correct the name")
        raise GrammarError(f"there is no rule {shown}{where}", place, fix)
    if from_outside and not document.rules[name].public:
        raise GrammarError(f"the rule {shown}{where} is private", place, "make it public")
    return document.rules[name]


def _read(source: Source, form: Format) -> Document:
    document = Document(source, form)
    if form is Format.XML:
        from hsearch.grammar.standards.grxml import XmlReader

        XmlReader(document).read()
    else:  # lark is slow to import, and XML does without it
        from hsearch.grammar.standards.abnf import AbnfReader
        from hsearch.grammar.standards.jsgf import JsgfReader

        (JsgfReader if form is Format.JSGF else AbnfReader)(document).read()
    if form is not Format.JSGF and document.mode == "voice" and not document.declared.get("language"):
        fix = 'add xml:lang="en-US" to <grammar>' if form is Format.XML else "add a line: language en-US;"
        place = document.places.get("version", source.place(0))
        raise GrammarError("a grammar for speech must declare its language", place, fix)
    if "root" in document.declared:
        rule_of(document, document.declared["root"], document.places["root"])
    return document


def _is_called(document: Document, grammar: str) -> bool:
    name = document.declared.get("name", Path(document.source.name).stem)
    return grammar in (name, name.rpartition(".")[2])


def _local_path(uri: str, within: Document, place: Place | None) -> Path:
    base = within.declared.get("base", within.declared.get("meta base", ""))
    if not uri.startswith(("/", "file:")):
        uri = uri if ":" in uri else base[: base.rfind("/") + 1] + uri
    try:
        scheme, host, name, *_ = urlsplit(uri)
    except ValueError as error:
        raise GrammarError(f"'{uri}' is not a URI: {error}", place, "name a local file") from None
    if scheme == "builtin":
        raise GrammarError(f"there is no built-in grammar {uri}", place, "write it as a rule of your own")
    if (scheme, host) not in (("", ""), ("file", ""), ("file", "localhost")):
        fix = "save it beside this grammar, and refer to it by its file name"
        raise GrammarError(f"{uri} is not a local file, and nothing is loaded from a network", place, fix)
    path = within.source.folder / unquote(name)
    if not is_file(path):
        fix = f"a relative name starts from {within.source.folder}"
        raise GrammarError(f"there is no file {uri}", place, f"write #{uri}" if uri in within.rules else fix)
    return path
