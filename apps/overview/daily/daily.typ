// Everything that varies comes from data.json, as text. See content.py.
#import "house.typ": *
#let r = json("data.json")
#show: house.with(r.title, r.project, r.day)

= #r.title
#line(length: 100%, stroke: 1pt + ink)
#facts(("Project", strong(said(r.project))), ("Day", r.day))
#quiet(r.about)

#for section in r.sections [
  == #section.title
  #section.says
  #if section.rows.len() > 0 {
    let widths = section.headings.enumerate().map(((at, _)) => calc.sqrt(calc.max(4, ..section.rows.map(row => row.cells.at(at).len()))) * 1fr)
    table(
      columns: widths, inset: (x: 1.5mm, y: 1.8mm), stroke: (_, y) => (top: if y > 0 { 0.5pt + rule }),
      table.header(..section.headings.map(quiet)),
      ..section.rows.map(row => row.cells.map(cell => said(cell, longest: 18))).flatten(),
    )
  }
]
