"""Prints each utterance in the 16-bit mono samples on standard input, as listen.c does."""

import sys

import hsearch


def show(results: list[hsearch.Result]) -> None:
    for result in (result for result in results if result.status == "match"):
        print(f"{result.text} ({result.confidence:.2f})")
        for word in result.segments("word", fillers=False):
            print(f"  {word.start:.2f} s {word.symbol}")
        for name, value in result.slots.items():
            print(f"  {name} = {value}", flush=True)


with hsearch.Decoder(sys.argv[1]).stream() as stream:
    while chunk := sys.stdin.buffer.read(640):
        show(stream.feed(chunk))
    show(stream.finish())
