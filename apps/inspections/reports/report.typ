// Everything that varies comes from data.json, as text. See content.py.
#import "house.typ": *
#let r = json("data.json")
#let tones = (pass: good, fail: bad, inconclusive: open)
#let fills = (model: rgb("8fabff"), marked: accent, witnessed: ink)
#let title = r.number + ", revision " + str(r.revision)

#let outcome(name) = text(weight: "bold", fill: tones.at(name), upper(name))
#let listed(findings) = if findings.len() > 0 { list(..findings.map(said)) } else [Nothing is amiss.]
#show: house.with("Inspection report " + title, r.organisation, title)

#grid(
  columns: (1fr, auto), align: horizon, column-gutter: 6mm,
  [= Inspection report
    #title],
  if r.has_logo { box(width: 50mm, align(right, image("logo.jpg", height: 16mm, width: auto, fit: "contain", alt: "Logo"))) },
)
#line(length: 100%, stroke: 1pt + ink)
#grid(
  columns: (1fr, 1fr), column-gutter: 6mm,
  facts(("Element", strong(said(r.element))), ("Area", r.area), ("Method", r.method), ("Re-inspects", r.follows)),
  facts(("Project", r.project), ("Client", r.client), ("Issued by", r.organisation), ("Time zone", r.zone)),
)
#if r.revision > 1 [
  #v(2mm)
  *This replaces revision #(r.revision - 1).* #said(r.correction)
]

#v(3mm)
#block(width: 100%, inset: 4mm, radius: 1.5mm, stroke: 1pt + tones.at(r.decision))[
  #text(13pt)[The inspector's decision: #outcome(r.decision)]
  #if r.decision != r.verdict [#h(1fr) *Overrides the check, which says #r.verdict*]
  #facts(("Reason", r.reason), ("Follow-up", r.nonconformance), ("Decided by", r.decided), ("Signed by", r.signer), ("Signed at", r.signed))
]

== The check of the evidence: #outcome(r.verdict)
#listed(r.findings)
#for remark in r.remarks { par(text(fill: open, said(remark))) }

== What the model found by itself#if r.model_verdict != "" [: #outcome(r.model_verdict)]
#if r.model_verdict == "" [No model looked at this evidence. Every step was marked or witnessed by a person.] else [
  #listed(r.model_findings)
  #quiet[Model #said(r.models.join(", ")), before any person's marks and corrections.]
]

== Timeline
#let at(part, ..look) = place(dx: part.x * 1%, rect(width: part.width * 1%, height: 100%, ..look))
#let lane(bars) = box(width: 100%, height: 5mm, {
  for column in r.columns {
    at(column, fill: rgb("f1f3f6"))
    for part in column.unseen { at(part, fill: hatch) }
  }
  for bar in bars { at(bar, fill: fills.at(bar.basis), stroke: if bar.is_stray { 1.2pt + bad }) }
})
#let key(name, ..look) = box[#box(rect(width: 4mm, height: 2.2mm, ..look)) #name#h(4mm)]
#grid(
  columns: (48mm, 1fr), align: horizon, row-gutter: 1mm, column-gutter: 2mm,
  quiet[Required order #h(1fr) Recording],
  box(width: 100%, height: 3mm, for column in r.columns.filter(each => each.width > 2.5) { place(dx: column.x * 1%, quiet[#column.number]) }),
  ..r.steps.enumerate().map(((n, step)) => (text(8.5pt)[#(n + 1). #said(step.name)], lane(step.bars))).flatten(),
)
#quiet[
  #key("Model", fill: fills.model)#key("Marked", fill: fills.marked)#key("Witnessed", fill: fills.witnessed)#key("Out of order", stroke: 1.2pt + bad)#key("Unseen", fill: hatch, stroke: 0.4pt + rule)
  Recordings stand side by side, each at its own scale.
]

== Steps
#for (n, step) in r.steps.enumerate() {
  block(breakable: false, width: 100%, stroke: (top: 0.5pt + rule), inset: (top: 2.5mm), grid(
    columns: (1fr, 62mm), column-gutter: 5mm,
    [
      *#(n + 1). #said(step.name)* #h(1fr) #text(weight: "bold", fill: if step.is_met { good } else { muted }, step.state) \
      #quiet(step.rules)
      #for each in step.stretches { par[#each.when \ #quiet[#said(each.basis) #each.clock]] }
      #if step.release != "" { par(said(step.release)) }
    ],
    if step.still != none [
      #image(str(n) + ".jpg", width: 100%, height: 35mm, fit: "contain", alt: step.name)
      #align(center, quiet(step.still.caption))
    ] else if step.stretches.len() > 0 { align(center, quiet[Witnessed, so there is no picture.]) },
  ))
}

== Recordings
#for (n, each) in r.recordings.enumerate() {
  block(breakable: false, below: 3.5mm)[
    *#(n + 1). #said(each.name, longest: 64)* \
    #if each.note != "" [#said(each.note) \ ]
    #quiet[#said(each.facts) \ SHA-256 #raw(each.sha256)]
  ]
}
#if r.recordings.len() == 0 [There are none.]

== About this report
#block(breakable: false, quiet[
  It records which steps were seen, and in what order. It does not measure the work, and does not show that the work complies with any standard.
  Durations and waits are those of the evidence, and work may have gone on outside it.
  Heads that were found in the stills are blurred. The recordings are kept unchanged.

  It is sealed, so that a PDF reader shows any change to it. The signing time is from the portal's clock.
  #if not r.is_trusted [The portal made the certificate itself, so PDF readers show it as untrusted until they are told to trust it.]
  The certificate's SHA-256 is #raw(r.fingerprint)
])
