# After Nabi et al., "Causal and counterfactual views of missing data models", supplement, Figure 2(b),
# rebuilt from the independences that its section S3 states.
title: An effect that is identified although the target law is not
description: |
  A covariate and a treatment are on record for everyone, and the outcome for some. The covariate shares one hidden
  cause with the outcome and another with its being recorded. The joint distribution of the three variables is lost,
  but the effect of the treatment can be estimated without it.

population: {measures: [X, A]}

variables: {X: Covariate, A: Treatment, Y: Outcome}

selections:
  RY: {label: Outcome recorded, symbol: R_Y, stage: Follow-up, measures: [Y]}

graph: |
  X -> A -> Y
  Y <-> X <-> RY

queries: [P(Y | do(A)), target law]
