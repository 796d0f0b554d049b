# The four principles and sixteen dimensions of "Sharing is CAIRing" (Hyrup, Lautrup, Zimek and Schneider-Kamp), Table 1.
# The names and the scale are the paper's. The levels, from 1 to 4, are this project's paraphrase.
Comparability:
  C1:
    name: Scale
    levels:
      - A change of units changes the result a great deal, and its range too.
      - A change of units shifts the result somewhat, and its range follows the data.
      - Units make a small difference, and none to the range.
      - Units make no difference at all.
  C2:
    name: Metric bounds
    levels:
      - It can run off in either direction.
      - It is bounded at one end only.
      - It has two ends, which move from one table to the next.
      - It always lies between the same two ends.
  C3:
    name: Data type agnostic
    levels:
      - With columns of different types, the result can't be relied on.
      - Some mixes of types distort it badly, and are hard to correct for.
      - A mix of types distorts it a little, which preparation can mend.
      - A mix of types does not sway its conclusions.
  C4:
    name: Cross-domain relevance
    levels:
      - It means something in one narrow field only.
      - It carries over to a few fields.
      - It suits many fields, some better than others.
      - It suits any field and that field's privacy concerns.
Applicability:
  A1:
    name: Heterogeneity
    levels:
      - It takes one type of column.
      - It takes two or more types, but mixes them poorly and favours some.
      - It takes most types, and can be adapted to a mix, though how is left unsaid.
      - It takes most types together, and favours none.
  A2:
    name: Diverse generation methods
    levels:
      - It is tied to one generator.
      - It is tied to one family of generators.
      - It works for several families, and flatters some.
      - It treats the output of every generator alike.
  A3:
    name: Practicality
    levels:
      - Its cost grows at least with the cube of the rows.
      - Its cost grows with the cube of the rows.
      - Its cost is a modest multiple of the square of the rows.
      - Its cost grows no faster than the square of the rows.
  A4:
    name: Implementation
    levels:
      - It is barely specified, has no code, or needs data that can hardly be had.
      - It leaves real choices open, or needs outside data that is awkward to get.
      - A few details are unclear, but the tables are all that it needs.
      - It is simple to write or comes with code, and needs only what is at hand.
Interpretability:
  I1:
    name: Explainability
    levels:
      - Even specialists struggle to follow what it measures.
      - Only people who know the field will follow what it measures.
      - Lay people can follow it, apart from some difficult steps.
      - Anyone can be told quickly what it measures.
  I2:
    name: Understandability
    levels:
      - Its result means little without deep technical training.
      - Its result takes some background to read.
      - Lay people can read its result after a word of help.
      - Its result speaks for itself.
  I3:
    name: Visualization
    levels:
      - It does not lend itself to a chart.
      - One result can be charted, but not set beside another.
      - One result charts easily, and several with some effort.
      - Results chart easily, alone or side by side.
  I4:
    name: Granularity
    levels:
      - It can't rank levels of privacy, or takes several numbers to try.
      - It is one coarse number, which needs another to compare with.
      - It is one number that stands alone, but blurs some differences.
      - It is one number that stands alone and separates close cases.
Representativeness:
  R1:
    name: Anomalies
    levels:
      - Unusual people are left out.
      - Unusual people count the same as everyone else.
      - Unusual people count for more.
      - Everyone counts, each by how exposed they are.
  R2:
    name: Coverage
    levels:
      - It speaks for a small part of the rows.
      - It speaks for some groups of rows, and consistently not for others.
      - It is about as true of one row as of another.
      - It is equally true of every row.
  R3:
    name: Reproducibility
    levels:
      - Two runs on one input can disagree widely.
      - Runs differ a little, by an error that is steady and stated.
      - Runs by different people almost always agree.
      - One input always gives one result.
  R4:
    name: Precision
    levels:
      - It is consistently far off, in one direction or the other.
      - It errs in either direction, with no pattern.
      - It errs a little, and only on the cautious side.
      - It leans neither way.
