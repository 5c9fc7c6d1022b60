// Everything that varies comes from data.json, as text. See exports.py.
#import "house.typ": *
#let r = json("data.json")
#show: house.with("Tool map", r.project, [Printed #r.printed])

= Tool map
#line(length: 100%, stroke: 1pt + ink)
#grid(
  columns: (1fr, 1fr), column-gutter: 6mm,
  facts(("Area", strong(said(r.area))), ("Scanned", r.scanned)),
  facts(("Project", r.project), ("File", r.name)),
)

#if r.extent != none {
  let (x1, y1, x2, y2) = r.extent
  let metre = calc.min(174 / (x2 - x1), 125 / (y2 - y1)) * 1mm
  let on(at) = ((at.at(0) - x1) * metre, (y2 - at.at(1)) * metre)
  let bar = calc.pow(10.0, calc.floor(calc.log((x2 - x1) / 3)))
  v(3mm)
  align(center, box(width: (x2 - x1) * metre, height: (y2 - y1) * metre, fill: hatch, stroke: 0.5pt + rule, clip: true, {
    place(image("plan.png", width: 100%, height: 100%, fit: "stretch", alt: "The floor plan"))
    for each in r.walkways { place(polygon(stroke: 1.2pt + accent, ..each.outline.map(on))) }
    for pin in r.pins.filter(pin => pin.at("at") != none) {
      let (x, y) = on(pin.at("at"))
      let look = (width: 4.6mm, height: 4.6mm, inset: 0pt, stroke: 0.6pt + white, radius: if pin.is_hazard { 0mm } else { 3mm })
      place(dx: x - 2.3mm, dy: y - 2.3mm, rect(fill: if pin.is_hazard { bad } else { ink }, ..look, align(center + horizon, text(7pt, fill: white, str(pin.number)))))
    }
  }))
  quiet[#box(line(length: bar * metre, stroke: 1.5pt + ink)) #bar m #h(1fr) Squares are possible trip hazards. Outlines are walkways. Hatched floor was not scanned.]
}

#if r.walkways.len() > 0 [
  == Walkways
  #for each in r.walkways [- *#said(each.name).* #each.says]
] else if r.extent != none [No walkway is drawn, so nothing is judged to be in the way.]

== Pins
#if r.pins.len() == 0 [There are none.]
#for pin in r.pins {
  block(breakable: false, width: 100%, stroke: (top: 0.5pt + rule), inset: (top: 2.5mm), grid(
    columns: (1fr, 44mm), column-gutter: 5mm,
    [*#pin.title* #h(1fr) #text(weight: "bold", fill: if pin.is_hazard { bad } else { muted }, pin.hazard) \ #pin.lines.map(said).join(linebreak())],
    if pin.has_photo { image(str(pin.number) + ".jpg", width: 100%, height: 28mm, fit: "contain", alt: pin.title) },
  ))
}

== About this sheet
#quiet[#r.about.map(said).join(" ") This sheet shows the floor as it was when scanned. It is no legal finding.]
