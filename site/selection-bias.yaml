# One selection measures everything, as in Karvanen (2015), section 3.
title: A volunteer sample with a census margin
description: |
  People volunteer according to their age and their exposure, and nothing is known of those who do not. The census
  gives the ages of the whole population. That is enough for the effect of the exposure, but not for how common the
  outcome is.

variables: {Z: Age group, X: Exposure, Y: Outcome}

selections:
  S: {label: Volunteers, stage: Recruitment, known: false, measures: [Z, X, Y]}

graph: |
  Z -> {X Y}
  X -> Y
  {Z X} -> S

external:
  P(Z): The census

queries:
  - P(Y | do(X))
  - P(Y)
