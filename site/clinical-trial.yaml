# The design of Karvanen (2015), Figure 3.
title: A clinical trial with non-compliance
description: |
  A random sample of the population is screened, and the result decides who enters the trial. Each participant has
  a covariate measured at baseline and is allocated a treatment at random. Not everyone takes what was allocated, so
  the treatment actually taken is recorded at the end, together with the outcome. The model assumes that allocation
  affects the outcome only through the treatment taken, and that nothing else which decides compliance affects the
  outcome. This is an imaginary trial from Karvanen (2015).

stages: [Screening, Inclusion, Baseline, End of treatment]

variables:
  Z:
    label: Screening variable
    description: Decides who is eligible. It is assumed to be unrelated to the outcome.
  X: {label: Baseline covariate, stage: Baseline}
  T':
    label: Allocated treatment
    description: Set by randomisation.
    stage: Baseline
    determined: true
    within: m2
  T:
    label: Treatment taken
    description: Differs from $T'$ for those who do not comply.
    stage: End of treatment
  Y: {label: Outcome, stage: End of treatment}

selections:
  m1:
    label: Screened
    stage: Screening
    determined: true
    measures: [Z]
  m2:
    label: Included in the trial
    stage: Inclusion
    within: m1
    determined: true
    measures: [X, T, Y]

graph: |
  T' -> T -> Y
  X -> Y
  Z* -> m2

queries:
  P(Y | do(T')):
    label: What is the effect of being allocated the treatment?
    description: The intention-to-treat effect.
  P(Y | do(T)):
    label: What is the effect of taking the treatment?
    description: The effect if everyone complied, which a per-protocol analysis aims at.

assumptions:
  - absent: T' <-> Y
    justification: Allocation is random.
  - absent: T' -> Y
    justification: Allocation is taken to matter only through the treatment that follows it.
