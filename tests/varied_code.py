"""Made-up Python that varies as real code does: each package has names of its own, and each function its locals."""

import random
import re

THINGS = """album anchor badge banner basin beacon bridge buffer cable camera canvas castle channel circle column cursor
engine field filter folder forest frame garden grade harbour header island jacket kernel kettle label ladder layer lemon
letter margin marker meadow mirror needle network notice orchard packet palette pencil planet pocket quarter quota
record region ribbon river saddle sample signal socket spring station summit table timber tunnel valley vessel wagon
window winter yard zone""".split()
TRAITS = "active blank cached daily empty first hidden inner last local main next open pending raw spare total".split()
ACTIONS = """add apply build clear collect copy create drop emit find format get join make move pack read remove reset
scan select send set sort split start stop write""".split()
MODULES = "collections functools json logging math os pathlib re sys time".split()
# In a statement, NEW makes a local, VAR uses one, and the other capitals take one of the package's names.
STATEMENTS = [
    "NEW = VAR.METHOD(VAR)",
    "NEW = self.METHOD(VAR, VAR)",
    "NEW = CLASS(VAR, FIELD=VAR)",
    "NEW = len(self.FIELD) + NUMBER",
    "NEW = [item.FIELD for item in VAR if item.FIELD]",
    "NEW = VAR.get(TEXT, None)",
    "NEW = os.path.join(VAR, TEXT)",
    "NEW = max(VAR.FIELD, CONSTANT)",
    "NEW = {key: value for key, value in VAR.items()}",
    "self.FIELD = VAR",
    "self.FIELD.append(VAR)",
    "self.METHOD(VAR, FIELD=True)",
    "VAR.FIELD += NUMBER",
    "VAR[TEXT] = self.FIELD",
    "logger.debug(TEXT, VAR)",
    "if not VAR:\n    raise ValueError(TEXT)",
    "if VAR is None:\n    return False",
    "if isinstance(VAR, CLASS) and VAR.FIELD > CONSTANT:\n    BODY",
    "if VAR in self.FIELD:\n    BODY\nelse:\n    BODY",
    "for NEW in self.FIELD:\n    BODY\n    BODY",
    "for index, NEW in enumerate(VAR):\n    BODY",
    "while VAR.METHOD():\n    BODY",
    "with open(VAR) as NEW:\n    BODY",
    "try:\n    BODY\nexcept KeyError as error:\n    raise CLASSError(VAR) from error",
]
SIMPLE = [statement for statement in STATEMENTS if "\n" not in statement]
ENDINGS = ["return VAR", "return self.METHOD(VAR)", "return self.FIELD", "return VAR.FIELD, VAR", "return None"]


def _names(package):
    rng = random.Random(f"package {package}")
    things = rng.sample(THINGS, 14)
    return {
        "NEW": things + [f"{rng.choice(TRAITS)}_{thing}" for thing in things],
        "FIELD": [f"{thing}_{rng.choice(THINGS)}s" for thing in things] + rng.sample(things, 4),
        "METHOD": [f"{rng.choice(ACTIONS)}_{rng.choice(TRAITS)}_{thing}" for thing in things]
        + [f"{rng.choice(ACTIONS)}_{thing}" for thing in things],
        "CLASS": [thing.title() + rng.choice(THINGS).title() for thing in things[:6]],
        "CONSTANT": [f"MAX_{thing.upper()}S" for thing in things[:4]],
    }


def module(package, seed, methods=9):
    rng = random.Random(f"{package} {seed}")
    names = {kind: rng.sample(each, len(each) // 2) for kind, each in _names(package).items()}
    written, local = [], []

    def fill(template):
        def name(match):
            if match[0] == "BODY":
                return fill(rng.choice(SIMPLE))
            if match[0] in ("TEXT", "NUMBER"):
                return f'"{rng.choice(THINGS)}"' if match[0] == "TEXT" else str(rng.randrange(9))
            chosen = rng.choice(local[-3:] if match[0] == "VAR" else names[match[0]])
            local.extend([chosen] * (match[0] == "NEW"))
            return chosen

        target, sign, value = template.rpartition("NEW = ")
        value = re.sub("NEW|VAR|BODY|TEXT|NUMBER|FIELD|METHOD|CLASS|CONSTANT", name, value)
        return target + re.sub("NEW", name, sign) + value

    text = "".join(f"import {name}\n" for name in sorted(rng.sample(MODULES, 3)))
    text += f"\nfrom {package}.base import {', '.join(sorted(names['CLASS']))}\n\n"
    text += "".join(f"{constant} = {rng.randrange(99)}\n" for constant in names["CONSTANT"])
    text += fill(f"\n\nclass {rng.choice(TRAITS).title()}CLASS(CLASS):\n")
    for _ in range(methods):
        if written and rng.random() < 0.25:  # People copy a method and rename it.
            arguments, body = rng.choice(written[-2:])
        else:
            local[:] = rng.sample(names["NEW"], rng.randint(1, 3))
            arguments = ", ".join(local)
            body = "\n".join(map(fill, [*rng.choices(STATEMENTS, k=rng.randint(0, 5)), rng.choice(ENDINGS)]))
        written.append((arguments, body))
        text += fill(f"    def METHOD(self, {arguments}):\n") + "".join(
            f"        {line}\n" for line in body.split("\n")
        )
        text += "\n"
    return text.rstrip() + "\n"


def write_package(folder, package, count):
    (folder / package).mkdir(parents=True, exist_ok=True)
    for index in range(count):
        (folder / package / f"unit{index}.py").write_text(module(package, index))
    return folder / package
