"""How often the selector reports any gene when outcomes are shuffled within subtype."""

import numpy as np
from common import cohort_parser, read_cohort, show

from sksubtype import InteractionCoxSelector

parser = cohort_parser(__doc__)
parser.add_argument("--shuffles", type=int, default=500)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--min-events", type=int, nargs="+", default=[1, 10])
args = parser.parse_args()

rows = []
for name in args.cohorts:
    X, y = read_cohort(args.data / name)
    members = X.groupby("subtype").indices.values()
    row = {"Cohort": name, "Subtypes": len(members)}
    for min_events in args.min_events:
        rng, shuffled, hits = np.random.default_rng(args.seed), y.copy(), 0
        for _ in range(args.shuffles):
            for positions in members:
                shuffled[positions] = y[rng.permutation(positions)]
            selector = InteractionCoxSelector(min_events=min_events, n_jobs=-1).fit(X, shuffled)
            hits += len(selector.genes_) > 0
        row[f"min_events={min_events}"] = f"{hits / args.shuffles:.1%}"
    rows.append(row)
show(rows)
