"""Made-up English and Czech, with lemmas and Prague tags. Some forms are only in the monolingual text."""

import itertools

# English, gender, and the nominative, genitive, accusative and locative.
NOUNS = [
    ("file", "I", "soubor souboru soubor souboru"),
    ("server", "I", "server serveru server serveru"),
    ("folder", "F", "složka složky složku složce"),
    ("page", "F", "stránka stránky stránku stránce"),
    ("layer", "F", "vrstva vrstvy vrstvu vrstvě"),
    ("table", "F", "tabulka tabulky tabulku tabulce"),
]
ADJECTIVES = [("new", "nov"), ("empty", "prázdn"), ("old", "star"), ("large", "velk")]
_ENDINGS = {"I": "ý ého ý ém", "F": "á é ou é"}
_STOP, _COMMA, _OPEN, _CLOSE = (f"{each}|{each}|Z:-------------" for each in ".,„“")
FRAMES = [
    ("The {} is missing.", 1, f"{{}} chybí|chybět|VB-S---3P-AA--- {_STOP}"),
    ("Size of the {}", 2, "Velikost|velikost|NNFS1-----A---- {}"),
    (
        'Cannot open the {} "%s".',
        4,
        "Nelze|lze|VB-S---3P-NA--- otevřít|otevřít|Vf--------A---- "
        f"{{}} {_OPEN} %s|%s|Xx------------- {_CLOSE} {_STOP}",
    ),
    (
        "Error in the {}, line %d",
        6,
        f"Chyba|chyba|NNFS1-----A---- v|v|RR--6---------- {{}} {_COMMA} "
        "řádek|řádek|NNIS1-----A---- %d|%d|Xx-------------",
    ),
]


def _pair(frame, adjective, noun):
    (source, case, target), (english, gender, forms) = frame, noun
    at, forms = (1, 2, 4, 6).index(case), forms.split()
    phrase = (
        f"{adjective[1]}{_ENDINGS[gender].split()[at]}|{adjective[1]}ý|AA{gender}S{case}----1A---- "
        f"{forms[at]}|{forms[0]}|NN{gender}S{case}-----A----"
    )
    target = target.format(phrase)
    return source.format(f"{adjective[0]} {english}"), target[0].upper() + target[1:]


def raw(factored):
    text = " ".join(item.split("|")[0] for item in factored.split())
    return text.replace(" .", ".").replace(" ,", ",").replace("„ ", "„").replace(" “", "“")


def labelled_english(text):
    tags = {"the": "DT", "is": "VBZ"}
    for sign in '.,"':
        text = text.replace(sign, f" {sign} ")
    return " ".join(f"{word}|{word.lower()}|{tags.get(word.lower(), 'NN')}" for word in text.split())


def conllu(factored):
    rows = (item.split("|") for item in factored.split())
    return "# a comment\n" + "".join(
        f"{number}\t{form}\t{lemma}\tX\t{tag}\t_\t0\tdep\t_\t_\n"
        for number, (form, lemma, tag) in enumerate(rows, 1)
    )


_ALL = {each: _pair(*each) for each in itertools.product(FRAMES, ADJECTIVES, NOUNS)}
PAIRS = [pair for (frame, _, noun), pair in _ALL.items() if noun[0] != "table" or frame[1] == 1]
UNSEEN = [(source, raw(target)) for source, target in _ALL.values() if (source, target) not in PAIRS]
"""Here `tabulka` has cases that no pair gives it."""
MONOLINGUAL = [target for (_, adjective, _), (_, target) in _ALL.items() if adjective[0] != "large"]


def write(folder, change=str, source=str):
    """The keywords of `train`. `change` is applied to each Czech line, and `source` to each English one."""
    texts = {
        "train.en": [source(each) for each, _ in PAIRS],
        "train.cs": [change(each) for _, each in PAIRS],
        "mono.cs": map(change, MONOLINGUAL),
    }
    for name, lines in texts.items():
        (folder / name).write_text("".join(line + "\n" for line in lines))
    return {"parallel": [(folder / "train.en", folder / "train.cs")], "monolingual": [folder / "mono.cs"]}
