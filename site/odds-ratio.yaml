# Nabi et al., "Causal and counterfactual views of missing data models", supplement, Figure 1(b).
title: Three items, identified through odds ratios
description: |
  Each of three survey items can be missing, for reasons that involve the true answers to the others. No order of
  weighting one item after another works here, but writing the chance of responding in terms of odds ratios does.

variables: {L1: First item, L2: Second item, L3: Third item}

selections:
  R1: {label: Answered the first, stage: Survey, measures: [L1]}
  R2: {label: Answered the second, stage: Survey, measures: [L2]}
  R3: {label: Answered the third, stage: Survey, measures: [L3]}

graph: |
  L1 -> L2 -> L3
  L1 -> L3
  {R2 L3} -> R1
  {R3 L1} -> R2
  L1 -> R3

queries: [target law, full law]
