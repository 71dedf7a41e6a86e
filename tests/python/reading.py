"""Shows what the engine was given."""

import warnings

import infuse


def rules_for(fields, more=""):
    return infuse.Rules.parse(f"record R {{ {fields} }} extern predicate note(r: R) constraint c: forall r in R: note(r) {more}")


def read(fields, data, **options):
    """The records that were checked, and the result."""
    seen = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = infuse.check(rules_for(fields), data, predicates={"note": lambda record: seen.append(vars(record)) or True}, **options)
    return seen, result


def column(fields, data, name, **options):
    seen, result = read(fields, data, **options)
    assert not result.refusals
    return [record[name] for record in seen]


def refused(result):
    return [(row["id"], row["reason"], row["field"]) for row in result.refusals.to_pylist()]
