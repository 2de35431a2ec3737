"""A small lattice in each dialect: its text, the options that it needs, and its paths."""

from math import log

WEIGHTS = b"LM0= 2\nTM0= 1 0.5\nw_a=b 3\n"
SYMBOLS = b"<epsilon>\t0\n<s>\t1\n</s>\t2\ndas\t3\nHaus\t4\n"

_EXTENDED = """5 hyp=0 stack=0 forward=1 fscore=-1
5 hyp=1 stack=1 back=0 transition=-1 forward=2 covered=0-0 scores="core=(0,-1) out=1 w_"=2 " out="&quot;|""
5 hyp=2 stack=2 back=1 transition=-2 forward=-1 covered=1-1 scores="core=(0.0,-1.0) " out="of|"
5 hyp=3 stack=4 back=1 transition=-3 forward=-1 covered=1-3 scores="core=(0,-2) " out="in the house|im Haus"
"""
_FACTORED = """0 hyp=0 stack=0 forward=1 fscore=0
0 hyp=1 back=0 transition=-1 forward=-1 covered=0-0 scores="core=(0) " out="cats|NNS|kočky|kočka|NNFP1"
0 hyp=2 back=0 transition=-2 forward=-1 covered=0-1 scores="core=(0) " out="the|DT cat|NN|ta|ten|P kočka|k|N"
"""
_FOREST = """# target ||| features ||| source-covered
5 7
# node 0
1
<s> |||  ||| 0
# node 1
2
Hund ||| LM0=-1 ||| 1
# Tier ||| LM0=-2 unweighted_x=7 ||| 1
# node 2
1
der Katz ||| TM0_1=-1 TM0_2=-2 ||| 1
2
[1] und [2] |||  w_a=b=1 ||| 3
[2] und [1] ||| UnknownWordPenalty0=-100 ||| 3
1
[0] [3] </s> |||  ||| 3
"""
_NBEST = """7 ||| das Haus  ||| LM0= -4.2 TM0= -0.7 -1.1 ||| -2.25
7||| das |0-0| Heim |1-1| ||| d: 0 lm: -4 ||| -2.5 ||| 0-0=0-0 ||| 0-0 1-1
7 ||| das Haus ||| 1 2 ||| -3
7 |||  |||  ||| -9
7 ||| das ||| 1 2 ||| -4
7 ||| ein Haus ||| 1 2 ||| -5
"""

SAMPLES = {
    "extended": (_EXTENDED, {}, {'"': -3, '" im Haus': -4}),
    "factored": (_FACTORED, {}, {"kočky": -1, "ta kočka": -2}),
    "forest": (
        _FOREST,
        {"weights": WEIGHTS},
        {
            "Hund und der Katz": -1,
            "# Tier und der Katz": -3,
            "der Katz und Hund": -104,
            "der Katz und # Tier": -106,
        },
    ),
    "nbest": (_NBEST, {}, {"das Haus": -2.25, "das Heim": -2.5, "": -9, "das": -4, "ein Haus": -5}),
    "plf logs": (
        r"""((('it\'s',-.5,1),("a\n\\", -1.5,2),),(('Haus', 1),('*EPS*',{'a':-3, 'b':1,},1),),)""" + "\n",
        {},
        {"it's Haus": -0.5, "it's": -3.5, "an\\": -1.5},
    ),
    "plf probabilities": (
        "((('Eis|N',0.6,1),('Eiscreme|N',4e-1,2)),(('creme|N',1.0,1)))\n",
        {},
        {"Eis creme": log(0.6), "Eiscreme": log(0.4)},
    ),
    "acceptor": (
        "9\t7\tthe\t0.5\n7 2 cat\n7 2 <eps> -1\n2 0.25\n7 2 never Infinity\n7 8 dead\n",
        {},
        {"the cat": -0.75, "the": 0.25},
    ),
    "transducer": ("0 1 the das\n1 2 house Haus\n1 2 house 7\n2\n", {}, {"das Haus": 0, "das 7": 0}),
    "ids": (
        "0 1 1 1 1.5,-3\n1 2 3 3\n2 3 9 0\n3 4 4 4 2,0\n4 5 2 2\n5\n",
        {"symbols": SYMBOLS},
        {"das Haus": -3.5},
    ),
    "paper": (
        "0 1 das|Haus das|Haus 1.5\n0 1 x x 3\n1 2 </eos> </eos> 0\n2\n",
        {},
        {"das Haus": -1.5, "x": -3},
    ),
    "json": (
        '{"sources": [0, 0, 1], "targets": ["1", "2", "2"], "words": ["<s> das", "&amp;", "Haus </s>"],\n'
        ' "scores": [-1, -2.5, 0], "finals": [2], "finalScores": [-1]}\n',
        {},
        {"das Haus": -2, "&amp;": -3.5},
    ),
    "alternatives": (
        "Die (Datei(en|)|Akte) (%s) \\(\\| (nicht |)da\n",
        {},
        {
            f"Die {noun} (%s) (| {end}": 0
            for noun in ("Datei", "Dateien", "Akte")
            for end in ("nicht da", "da")
        },
    ),
    "bpe": (
        "0 ||| Da@@ tei &#@@ 91@@ ; |||  ||| -1\n0 ||| Da@@ ten |||  ||| -2\n",
        {},
        {"Datei &#91;": -1, "Daten": -2},
    ),
    "sentencepiece": (
        "0 ||| <s> ▁Da tei ▁ ( x ) </s> |||  ||| -1\n0 ||| ▁Da ▁ist |||  ||| -2\n",
        {},
        {"Datei (x)": -1, "Da ist": -2},
    ),
}
