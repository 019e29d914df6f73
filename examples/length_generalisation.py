"""Does a transformer that is trained on short words get the long ones right?

    python examples/length_generalisation.py [PATTERN ...] [--steps 2500] [--seeds 3] [--longest 256] [--plot FILE]

The prediction is that it does for a language in C-RASP, and does not for one outside. For each pattern this classifies
the language, samples short words, trains a small transformer on them, and measures its accuracy by length beside that
of a compiled model. It needs `pip install ".[torch,plot]"`.
"""

import argparse
import random
import sys

import numpy as np

import rasp

try:
    import torch
    from matplotlib.figure import Figure
    from torch import nn
except ModuleNotFoundError as missing:
    sys.exit(f'this experiment needs torch and matplotlib ({missing}): pip install ".[torch,plot]"')

# Brackets at most two deep, and "the last token that is not c is a". Both are star-free; only the first is in C-RASP.
PATTERNS = ["(a(ab)*b)*", "[abc]*ac*"]
# Even lengths only: no word of odd length is balanced, so the length would give the verdict away.
TRAINING_LENGTHS = range(2, 33, 2)
WORDS_OF_EACH_KIND, BATCH = 250, 64
WIDTH, HEADS, LAYERS = 32, 2, 2


class Transformer(nn.Module):
    """Causal, with a start token and no position encoding, as C-RASP assumes. It gives a verdict on each prefix."""

    def __init__(self, alphabet):
        super().__init__()
        self.ids = {token: place + 1 for place, token in enumerate(alphabet)}
        self.embed = nn.Embedding(len(alphabet) + 1, WIDTH)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, HEADS, 2 * WIDTH, dropout=0, batch_first=True, norm_first=True)
            for _ in range(LAYERS)
        )
        self.readout = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 1))

    def encode(self, words):
        return torch.tensor([[0, *map(self.ids.get, word)] for word in words])

    def forward(self, ids):
        stream, mask = self.embed(ids), nn.Transformer.generate_square_subsequent_mask(ids.shape[1])
        for layer in self.layers:
            stream = layer(stream, mask, is_causal=True)
        return self.readout(stream)[:, 1:, 0]

    @torch.no_grad()
    def accepts(self, words):
        return self(self.encode(words))[:, -1] > 0


def training_set(language, program):
    """For each length, words of which half are accepted, and half of each verdict are near misses.

    Every prefix has a label, which is the program's output there. With one label for each word, some seeds do not
    even fit the training lengths.
    """
    groups = []
    for length in TRAINING_LENGTHS:
        try:
            kinds = [(accept, near) for accept in (True, False) for near in (True, False)]
            words = [word for kind in kinds for word in rasp.sample(language, length, WORDS_OF_EACH_KIND, *kind)]
        except rasp.RaspError:  # This length has only one verdict.
            continue
        groups.append((words, torch.tensor(np.array(program.run_batch(words))).float()))
    if not groups:
        raise rasp.RaspError("no training length has both accepted and rejected words")
    return groups


def train(alphabet, groups, steps, seed):
    torch.manual_seed(seed)
    model = Transformer(alphabet)
    encoded = [(model.encode(words), labels) for words, labels in groups]
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, max_lr=5e-3, total_steps=steps)
    for ids, labels in random.Random(seed).choices(encoded, k=steps):
        batch = torch.randint(len(ids), (BATCH,))
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(model(ids[batch]), labels[batch]).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return model


def experiment(pattern, options, ax):
    lengths = [2**power for power in range(3, options.longest.bit_length())]
    language = rasp.regex(pattern).to_dfa()
    classes = rasp.classify(language)
    title = f"{pattern} is {'in' if classes.crasp else 'outside'} C-RASP"
    print(f"{title}, so training should {'' if classes.crasp else 'not '}carry over to long words")
    print(f"{'length':16}", *(f"{length:5}" for length in lengths), " counterexample")

    def report(name, predict):
        # Another seed than the training set's. Short words are so few that the two sets overlap all the same.
        result = rasp.evaluate(language, predict, lengths, seed=1)
        word = "".join(result.counterexample or ["none"])
        print(f"{name:16}", *(f"{accuracy:5.3f}" for accuracy in result.accuracy.values()), "", word, flush=True)
        result.plot(ax=ax, label=name)

    program = rasp.synthesize(language, max_len=None if classes.solvable else max(lengths))
    report("compiled", program.compile().accepts_batch)
    groups = training_set(language, program)
    for seed in range(options.seeds):
        report(f"trained, seed {seed}", train(language.alphabet, groups, options.steps, seed).accepts)
    ax.axvspan(lengths[0], TRAINING_LENGTHS[-1], color="0.92", zorder=0, label="training lengths")
    ax.set(title=title, xscale="log", xticks=lengths, xticklabels=lengths, ylim=(0.35, 1.03))
    ax.minorticks_off()
    ax.legend(loc="lower left")
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=PATTERNS, metavar="PATTERN")
    parser.add_argument("--steps", type=int, default=2500, help="of training, each on 64 words")
    parser.add_argument("--seeds", type=int, default=3, help="the number of models to train for each language")
    parser.add_argument("--longest", type=int, default=256, help="the test lengths double from 8 up to this")
    parser.add_argument("--plot", default="generalisation.svg")
    options = parser.parse_args()
    if options.steps < 10 or options.longest < 32:
        parser.error("--steps must be at least 10, and --longest at least 32")
    torch.set_num_threads(1)  # The model is too small to gain from more.
    figure = Figure(figsize=(4.8 * len(options.patterns), 3.8), layout="constrained")
    try:
        for pattern, ax in zip(options.patterns, figure.subplots(1, len(options.patterns), squeeze=False)[0]):
            experiment(pattern, options, ax)
    except rasp.RaspError as error:
        parser.error(str(error))
    figure.savefig(options.plot)
    print(f"wrote {options.plot}")


if __name__ == "__main__":
    main()
