"""Short ways to write claims and verdicts."""

TRUE, FALSE, UNDECIDED = "VERIFIED", "REFUTED", "INCONCLUSIVE"
OBSERVED, INVALIDATED = "OBSERVED", "INVALIDATED"


def claim(kind, **params):
    return {"kind": kind, **params}


def bytes_at(offset, expected=None, **params):
    return claim("bytes_at", offset=offset, **({} if expected is None else {"expected": expected}), **params)


def pattern(text, **params):
    return claim("pattern_present", pattern=text, **params)


def string(value, **params):
    return claim("string_present", value=value, **params)


def code(text, offset=0, **params):
    """Instructions are joined by ";". One without a space says nothing about its operands."""
    parts = [line.strip().partition(" ") for line in text.split(";")]
    return claim("instructions", offset=offset, mnemonics=[part[0].replace("_", " ") for part in parts],
                 operands=[part[2] or None for part in parts], **params)


def section(name, **params):
    return claim("section_present", name=name, **params)


def imports(function=None, lib=None):
    return claim("import_present", function=function, lib=lib)


def exports(name):
    return claim("export_present", name=name)
