# The design of Karvanen (2015), Figure 2.
title: The MORGAM two-stage case-cohort study
description: |
  The MORGAM Project studies how classic and genetic risk factors bear on cardiovascular disease. Random samples of
  adults are invited to a baseline examination, and those who come are followed up for ten years or more.
  Genotyping is costly, so stored blood is analysed only for the cases and for a random subcohort. People can be lost
  on the way: some die before baseline, some decline the invitation, and some samples are unusable. The design is
  given here as Karvanen (2015) describes it.

population:
  label: Birth cohorts
  description: Everyone of the chosen birth years in the study areas, whether or not they lived until baseline.
  known: false

stages: [Sampling frame, Sample, Cohort, Baseline, Follow-up, Case-cohort set, Genotyping]

variables:
  Z:
    label: Genetic risk factors
    description: Read from blood that was frozen at baseline.
  Y0:
    label: Baseline health
    description: Health status at baseline, including any earlier cardiovascular event.
    stage: Baseline
  X:
    label: Classic risk factors
    description: Smoking, cholesterol, blood pressure and background variables, taken together.
    stage: Baseline
  Y:
    label: Health at follow-up
    description: Health status at the end of follow-up.
    stage: Follow-up
    pin: 5

selections:
  M0:
    label: Alive at baseline
    description: Those who died earlier cannot be listed, so the cohort is left-truncated.
    stage: Sampling frame
    known: false
  m1:
    label: Random sample
    stage: Sample
    within: M0
    determined: true
  M1:
    label: Participants
    description: Each person who is invited decides whether to take part.
    stage: Cohort
    within: m1
    measures: [X, Y0, Y]
  m2:
    label: Cases and subcohort
    description: All cases, and a random subset of the cohort stratified by age.
    stage: Case-cohort set
    within: M1
    determined: true
  M2:
    label: Usable DNA sample
    description: A sample can be missing or contaminated.
    stage: Genotyping
    within: m2
    measures: [Z]

graph: |
  Z -> {Y0 X Y}
  Y0 -> {X Y}
  X -> Y
  Y0 -> M0
  {X Y0} -> M1
  {X* Y0* Y*} -> m2

queries:
  P(Y | do(Z)): What is the total effect of genes on health at follow-up?
  P(Y | do(X)): What is the effect of classic risk factors on health at follow-up?
  P(Y | do(X), Y0): What is the effect of classic risk factors among people with the same baseline health?
  P(Y | X, Y0): How do classic risk factors and baseline health predict health at follow-up?
  P(Y | do(Z, Y0, X)): What is the joint effect of genes, baseline health and classic risk factors?

independences:
  - M1 _||_ Y | Z
  - M1 _||_ Y | Z, Y0
  - M1 _||_ Y | X, Y0
  - M1 _||_ Y | Z, X, Y0

assumptions:
  - present: '{X Y0} -> M1'
    justification: Whether people come to a health examination depends on their health, habits and social position.
    citation: Karvanen (2015), section 5
  - absent: Z -> M1
    justification: Genes are taken to affect participation only through baseline health and the classic risk factors.
  - absent: '{Z Y} -> M2'
    justification: Samples fail for technical reasons, which are taken to have nothing to do with the person.
