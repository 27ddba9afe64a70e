import sys

from .generator import random_case

case = random_case(int(sys.argv[1]))
print(case.describe())
print(case.matrix)
print("best score:", case.best_score)
