"""The obvious versions, and makers of input."""

import struct
import zlib


def levenshtein(target, query):
    row = list(range(len(target) + 1))
    for number, letter in enumerate(query, 1):
        above, row = row, [number]
        for at, own in enumerate(target):
            row.append(min(above[at] + (own != letter), above[at + 1] + 1, row[-1] + 1))
    return row[-1]


def occurrences(patterns, texts):
    return sorted(
        (record, start, start + len(pattern), index)
        for record, text in enumerate(texts)
        for index, pattern in enumerate(patterns)
        for start in range(len(text or ""))
        if text.startswith(pattern, start)
    )


def stretches(values, follows):
    starts = [at for at in range(len(values)) if at == 0 or not follows(values[at - 1], values[at])]
    return list(zip(starts, [*starts[1:], len(values)], strict=False))


def words(dice, letters, count, longest):
    return ["".join(dice.choices(letters, k=dice.randint(0, longest))) for _ in range(count)]


def fasta(sequences):
    return "".join(f">r{number} note\n{letters}\n" for number, letters in enumerate(sequences))


def bgzf(data, size=3000):
    blocks = []
    for part in [*(data[at : at + size] for at in range(0, len(data), size)), b""]:
        body = zlib.compress(part, wbits=-15) + struct.pack("<II", zlib.crc32(part), len(part))
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 17)
        blocks.append(header + body)
    return b"".join(blocks)


PUZZLE = "..............3.85..1.2.......5.7.....4...1...9.......5......73..2.1........4...9"
SOLUTION = "987654321246173985351928746128537694634892157795461832519286473472319568863745219"
