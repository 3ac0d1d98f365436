site_name: benchvalid
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
nav:
  - index.md
  - Commands:
      - scan: scan.md
      - items: items.md
      - validity: validity.md
      - exposure: exposure.md
      - compare: compare.md
      - transport: transport.md
      - judge: judge.md
      - run: run.md
      - score: score.md
      - claim: claim.md
      - report: report.md
  - Reference:
      - inputs.md
      - results.md
      - python.md
      - glossary.md
      - Tables: tables.md
      - Finding codes: codes.md
  - Methods:
      - methods-validity.md
      - methods-items.md
      - methods-compare.md
      - methods-exposure.md
      - calibration.md
