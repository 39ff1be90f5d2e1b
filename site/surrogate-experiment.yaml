# A surrogate experiment, after Bareinboim and Pearl (2012).
title: Cholesterol and heart disease, with an experiment on diet
description: |
  Nobody can randomise cholesterol, and hidden causes tie diet both to cholesterol and to heart disease. An
  experiment on diet, which is assumed to act on the heart only through cholesterol, stands in for the one that
  cannot be done.

variables: {Z: Diet, X: Cholesterol, Y: Heart disease}

selections:
  m1: {label: Random sample, stage: Sample, determined: true, measures: [Z, X, Y]}

graph: |
  Z -> X -> Y
  X <-> Z <-> Y

external:
  P(X, Y | do(Z)): A randomised trial of diet

queries:
  - P(Y | do(X))
