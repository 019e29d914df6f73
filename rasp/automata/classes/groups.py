"""The groups that words induce on sets of states, found without listing what every word does.

A word that permutes some states keeps each in its component, so components are taken one at a time. An *image* is the
set of states in which a word can leave the component's states. Every group acts on an image, and images that lead to
one another have the same group. So one graph of images serves for each group, and the loops of that graph generate it.
The symmetric group on 50 states has 50! elements, but a single image.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rasp.automata.classes.permutations import Permutation, is_identity
from rasp.automata.components import components
from rasp.automata.tables import Budget, Codes, Work

Image = tuple[int, ...]  # in increasing order
Moves = dict[Image, dict[int, Image]]  # for each image, where the letters lead that keep its size

_PROBES, _WORDS_PER_PROBE = 400, 1_000


@dataclass(frozen=True)
class Loop:
    """A word that maps a set of states onto itself. The permutation numbers those states from 0."""

    word: tuple[int, ...]
    permutation: Permutation


@dataclass(frozen=True)
class Group:
    """The permutations of `states` that the loops generate."""

    states: Sequence[int]
    loops: Sequence[Loop]

    @cached_property
    def generators(self) -> list[Loop]:
        """A shortest loop for each permutation but the identity, the shortest first."""
        distinct: dict[bytes, Loop] = {}
        for loop in sorted(self.loops, key=lambda loop: (len(loop.word), loop.word)):
            distinct.setdefault(loop.permutation.tobytes(), loop)
        return [loop for loop in distinct.values() if not is_identity(loop.permutation)]


def groups(effects: Codes, component: Sequence[int], budget: Budget) -> Iterator[Group]:
    """All that move a state, from the largest images down. `effects` are the component's `inner_effects`."""
    letters, outside = effects.tolist(), len(component)
    by_size: defaultdict[int, dict[Image, None]] = defaultdict(dict, {outside: {tuple(range(outside)): None}})
    count, work = 0, Work(budget)
    for size in range(outside, 1, -1):
        moves: Moves = {image: {} for image in by_size.pop(size, ())}
        queue = list(moves)
        for image in queue:
            for letter, effect in enumerate(letters):
                target = tuple(sorted(set(map(effect.__getitem__, image)) - {outside}))
                if len(target) < size:
                    by_size[len(target)][target] = None
                    continue
                moves[image][letter] = target
                if target not in moves:
                    moves[target] = {}
                    queue.append(target)
            budget.allow(states=(count := count + 1))
            work.spend(len(letters) * (size + 20) // 2)
        numbers = {image: number for number, image in enumerate(queue)}
        for members in components([[numbers[target] for target in moves[image].values()] for image in queue]):
            inside = {queue[number]: moves[queue[number]] for number in members}
            if any(target in inside for target in moves[queue[members[0]]].values()):
                yield from _group_of(inside, effects, component, work)


def _group_of(moves: Moves, effects: Codes, component: Sequence[int], work: Work) -> Iterator[Group]:
    """Each loop goes from the first image to another by a shortest way, reads a letter, and takes a shortest way back.

    The loops that only go there and back are among them, and all loops are products of these and their inverses.
    """
    root = next(iter(moves))
    edges = [(image, letter, to) for image, row in moves.items() for letter, to in row.items() if to in moves]
    there = _tree(root, edges)
    back = _tree(root, [(target, letter, image) for image, letter, target in edges])
    # `arrived[image]` lists the states that those of the root have become. `places[image]` says where the image's own
    # states, in increasing order, end up among the root's.
    arrived, places = {root: np.array(root)}, {root: np.arange(len(root))}
    words_there: dict[Image, tuple[int, ...]] = {root: ()}
    words_back = dict(words_there)
    for image, (source, letter) in there.items():
        arrived[image], words_there[image] = effects[letter][arrived[source]], (*words_there[source], letter)
        work.spend(len(words_there[image]))
    for image, (target, letter) in back.items():
        places[image] = places[target][np.searchsorted(target, effects[letter][list(image)])]
        words_back[image] = (letter, *words_back[target])
        work.spend(len(words_back[image]))
    loops: dict[tuple[int, bytes], Loop] = {}
    for image, letter, target in edges:
        permutation = places[target][np.searchsorted(target, effects[letter][arrived[image]])]
        if (key := (len(words_there[image]) + len(words_back[target]), permutation.tobytes())) not in loops:
            loops[key] = Loop((*words_there[image], letter, *words_back[target]), permutation)
    if (group := Group([component[state] for state in root], list(loops.values()))).generators:
        yield group


def _tree(root: Image, edges: Iterable[tuple[Image, int, Image]]) -> dict[Image, tuple[Image, int]]:
    """Breadth first, each other image with the one that it is reached from, and the letter."""
    leaving = defaultdict(list)
    for source, letter, target in edges:
        leaving[source].append((letter, target))
    tree, queue = {}, [root]
    for source in queue:
        for letter, target in leaving[source]:
            if target != root and target not in tree:
                tree[target] = source, letter
                queue.append(target)
    return tree


def sampled_groups(effects: Codes, component: Sequence[int]) -> Iterator[Group]:
    """Some of the groups, for a component with too many images to list. They can show a "no", never a "yes".

    Repeating a word w leaves a set of states that w permutes. A word x followed by those repeats leads back into the
    set, and is a loop if it merges no two of them. Short words are tried for both w and x.
    """
    outside = len(component)
    words: list[tuple[int, ...]] = [()]
    actions: list[Codes] = [np.arange(outside + 1, dtype=effects.dtype)]
    for word, action in zip(words, actions):
        if len(words) >= _WORDS_PER_PROBE:
            break
        words += [(*word, letter) for letter in range(len(effects))]
        actions += list(effects[:, action])
    all_actions = np.array(actions)
    for word, action in zip(words[1 : 1 + _PROBES * 200 // max(200, outside)], actions[1:]):
        repeated, repeats = action, 1
        while len(image := np.unique(repeated)) > len(np.unique(repeated[repeated])):
            repeated, repeats = repeated[repeated], 2 * repeats
        image = image[image != outside]
        results = repeated[all_actions[:, image]]
        onto = np.flatnonzero((np.sort(results) == image).all(axis=1))
        loops = [Loop(words[x] + word * repeats, np.searchsorted(image, results[x])) for x in onto]
        if (group := Group([component[state] for state in image], loops)).generators:
            yield group
