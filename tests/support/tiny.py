"""A small random model and a tokenizer of each family, saved as the real ones are."""

import io
import json

import sentencepiece
import tokenizers
import torch
import transformers as hf

from support.graphs import WORDS

ENGLISH = ["The file was not found.", "translate English to German: Open the (old) house, please!"]
GERMAN = [
    "Die Datei wurde nicht gefunden.",
    "Bitte das (alte Haus). öffnen, der Akte-Datei!",
    " ".join(WORDS),
]
MAX_TOKENS = 96

FAMILIES = {
    "t5": {},
    "flan-t5": {},
    "madlad": {"prompt": "<2de> "},
    "marian": {"prompt": ""},
    "marian-multilingual": {"prompt": ">>deu<< "},
    "marian-separate": {"prompt": ">>deu<< "},
    "m2m100": {"prompt": "", "src_lang": "en", "tgt_lang": "de"},
    "nllb": {"prompt": "", "src_lang": "eng_Latn", "tgt_lang": "deu_Latn"},
    "mbart": {"prompt": "", "src_lang": "en_XX", "tgt_lang": "de_DE"},
    "mbart-50": {"prompt": "", "src_lang": "en_XX", "tgt_lang": "de_DE"},
}
"""With the arguments that make `Reference` translate English to German."""

_FAIRSEQ = ["<s>", "<pad>", "</s>", "<unk>"]
_MADLAD = ["<2de>", "<2en>", "<2zh>", "<2zh_Hant>", "<2haw>", "<2translate>", "<2Latn>", "<2en_xx_simple>"]


def train_pieces(lines, path, size=90):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines * (4 if len(lines) < 100 else 1)),
        model_writer=model,
        vocab_size=size,
        hard_vocab_limit=False,
        character_coverage=1.0,
        minloglevel=2,
        num_threads=1,
    )
    path.write_bytes(model.getvalue())
    trained = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [(trained.id_to_piece(index), trained.get_score(index)) for index in range(3, len(trained))]


def _vocabulary(folder, tokens, name="vocab.json"):
    (folder / name).write_text(json.dumps({token: i for i, token in enumerate(dict.fromkeys(tokens))}))
    return str(folder / name)


def _tokenizer(family, folder):
    pieces = train_pieces(ENGLISH + GERMAN, folder / "joint.spm")
    if family.endswith(("t5", "madlad")):
        marks = [(mark, 0) for mark in _MADLAD if family == "madlad"]
        return hf.T5Tokenizer([("<pad>", 0), ("</s>", 0), ("<unk>", 0), *marks, *pieces], extra_ids=0)
    if family.startswith("marian"):
        english, german = train_pieces(ENGLISH, folder / "en.spm"), train_pieces(GERMAN, folder / "de.spm")
        marks = [">>fra<<", ">>deu<<"] if family != "marian" else []
        files = [str(folder / "en.spm"), str(folder / "de.spm")]
        if separate := family == "marian-separate":  # the marks' ids are ordinary pieces on the target side
            files.append(_vocabulary(folder, ["</s>", "<unk>", "<pad>", *marks, *dict(english)]))
            files.append(_vocabulary(folder, ["</s>", "<unk>", "<pad>", *dict(german)], "target_vocab.json"))
        else:
            files.append(_vocabulary(folder, ["</s>", "<unk>", *dict(english + german), *marks, "<pad>"]))
        return hf.MarianTokenizer(
            *files, source_lang="en", target_lang="mul" if marks else "de", separate_vocabs=separate
        )
    if family == "m2m100":
        return hf.M2M100Tokenizer(_vocabulary(folder, [*_FAIRSEQ, *dict(pieces)]), str(folder / "joint.spm"))
    if family == "nllb":
        bpe = tokenizers.SentencePieceBPETokenizer()
        bpe.train_from_iterator(ENGLISH + GERMAN, 110, special_tokens=_FAIRSEQ, show_progress=False)
        state = json.loads(bpe.to_str())["model"]
        return hf.NllbTokenizer(state["vocab"], [tuple(merge) for merge in state["merges"]])
    codes = [(code, 0.0) for code in hf.models.mbart50.tokenization_mbart50.FAIRSEQ_LANGUAGE_CODES]
    kind = hf.MBartTokenizer if family == "mbart" else hf.MBart50Tokenizer
    return kind([*((token, 0.0) for token in _FAIRSEQ), *pieces, *codes, ("<mask>", 0.0)])


def _model(family, tokenizer):
    size = len(tokenizer) + (108 if family == "m2m100" else 3)
    ids = {"vocab_size": size, "pad_token_id": tokenizer.pad_token_id, "eos_token_id": tokenizer.eos_token_id}
    if family.endswith(("t5", "madlad")):
        flan = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if family != "t5" else {}
        shape = {
            "d_model": 40,
            "d_kv": 12,
            "d_ff": 72,
            "num_layers": 2,
            "num_heads": 3,
            "n_positions": MAX_TOKENS,
        }
        model = hf.T5ForConditionalGeneration(hf.T5Config(decoder_start_token_id=0, **ids, **shape, **flan))
        if flan:  # transformers ties the head of every new T5
            model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
        return model
    shape = {"d_model": 40, "max_position_embeddings": MAX_TOKENS, "scale_embedding": True}
    for side, layers in (("encoder", 2), ("decoder", 3)):
        shape |= {f"{side}_layers": layers, f"{side}_attention_heads": 4, f"{side}_ffn_dim": 72}
    if family.startswith("marian"):
        start = tokenizer.pad_token_id
        if tokenizer.separate_vocabs:
            ids.update(
                share_encoder_decoder_embeddings=False, decoder_vocab_size=len(tokenizer.target_encoder)
            )
        return hf.MarianMTModel(
            hf.MarianConfig(decoder_start_token_id=start, activation_function="swish", **ids, **shape)
        )
    if family.startswith("mbart"):
        return hf.MBartForConditionalGeneration(hf.MBartConfig(decoder_start_token_id=2, **ids, **shape))
    return hf.M2M100ForConditionalGeneration(hf.M2M100Config(**ids, **shape))


def make(family, folder, seed=0):
    """Every bias and norm is random too, so that leaving one out shows."""
    torch.manual_seed(seed)
    tokenizer = _tokenizer(family, folder)
    model = _model(family, tokenizer)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if weight.requires_grad:
                weight.normal_(float("norm" in name and name.endswith("weight")), 0.15)
        if family in ("flan-t5", "madlad"):  # their logits are not scaled down, as those of a tied head are
            model.lm_head.weight *= model.config.d_model**-0.5
        if hasattr(model, "final_logits_bias"):
            model.final_logits_bias.normal_()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
