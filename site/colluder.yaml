# The structure of Nabi et al., "Causal and counterfactual views of missing data models", supplement, section S3.
title: Two survey items with a colluder
description: |
  Whether people answer the second item of a survey depends both on their true answer to the first and on whether
  they gave that answer. This structure is called a colluder. The answers themselves can still be recovered, but how
  they relate to responding cannot.

variables: {L1: First item, L2: Second item}

selections:
  R1: {label: Answered the first, stage: Survey, measures: [L1]}
  R2: {label: Answered the second, stage: Survey, measures: [L2]}

graph: |
  L1 -> L2
  {L1 R1} -> R2

queries: [target law, full law]
