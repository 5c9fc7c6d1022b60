// The look that every PDF shares.
#let (ink, muted, rule, accent) = (rgb("171a21"), rgb("565e6e"), rgb("c9ced8"), rgb("2f5bd7"))
#let (good, bad, open) = (rgb("12613c"), rgb("b3141a"), rgb("7a4a00"))
#let hatch = tiling(size: (3pt, 3pt), line(start: (0%, 100%), end: (100%, 0%), stroke: 0.4pt + rule))

// A user's text keeps its own direction, and a word too long for a line can break.
#let said(words, longest: 28) = {
  show regex("[^\\s\\p{Arabic}\\p{Han}]{" + str(longest) + ",}"): word => word.text.clusters().join(sym.zws)
  if words.match(regex("^\\P{L}*[\\p{Arabic}\\p{Hebrew}]")) != none { "\u{2068}" + words + "\u{2069}" } else { words }
}
#let quiet(body) = text(8pt, fill: muted, body)
#let facts(..pairs) = grid(
  columns: (26mm, 1fr), row-gutter: 2.6mm,
  ..pairs.pos().filter(pair => pair.at(1) != "").map(((name, value)) => (text(fill: muted, name), if type(value) == str { said(value) } else { value })).flatten(),
)

#let house(title, author, footer, body) = {
  set document(title: title, author: author)
  set text(9.5pt, font: ("Noto Sans", "Noto Sans Arabic", "Noto Sans CJK SC"), fill: ink, lang: "en", region: "GB")
  set par(leading: 0.55em, spacing: 0.8em)
  set page("a4", margin: (x: 18mm, top: 16mm, bottom: 20mm), footer: context quiet[
    #footer #h(1fr) Page #counter(page).display("1 of 1", both: true)
  ])
  show heading.where(level: 1): set text(18pt)
  show heading.where(level: 2): it => block(above: 7mm, below: 3mm, sticky: true, text(11.5pt, it.body))
  show raw: set text(7.5pt, font: "DejaVu Sans Mono")
  body
}
