# After Karvanen (2015), section 3.
title: Measurement error with a validation subsample
description: |
  Everyone in a random sample reports an exposure, with error, and has the outcome recorded. The true exposure is
  measured in a subsample, which is drawn according to what people reported.

variables:
  X: True exposure
  W: {label: Reported exposure, symbol: '\tilde{X}'}
  Y: Outcome

selections:
  m1: {label: Random sample, stage: Sample, determined: true, measures: [W, Y]}
  m2: {label: Benchmark subsample, stage: Validation, within: m1, determined: true, measures: [X]}

graph: |
  X -> {W Y}
  W* -> m2

queries:
  - P(Y | do(X))
