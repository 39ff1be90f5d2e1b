# The method of Nabi et al., "Causal and counterfactual views of missing data models", supplement, section S2,
# on a smaller graph.
title: Hidden causes of missingness
description: |
  Two items are sometimes missing, and two covariates are always on record. Each item's missingness shares a hidden
  cause with a covariate that the other item affects, so conditioning on the covariates would create a bias.

population: {measures: [W1, W2]}

variables: {L1: First item, L2: Second item, W1: First covariate, W2: Second covariate}

selections:
  R1: {label: Answered the first, stage: Survey, measures: [L1]}
  R2: {label: Answered the second, stage: Survey, measures: [L2]}

graph: |
  L1 <-> L2
  L2 -> W1 <-> R1
  L1 -> W2 <-> R2

queries: [target law]
