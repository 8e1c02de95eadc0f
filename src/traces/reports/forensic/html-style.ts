const LIGHT = `--page:#f7f7f9;--surface:#fff;--sunken:#f4f4f7;--line:#e3e3ea;--ink:#1b1b24;--soft:#626273;--accent:#5145cd;
--high:#b42318;--high-wash:#fef1f0;--medium:#93500a;--medium-wash:#fff7e8;--low:#175cd3;--low-wash:#eef5ff;
--high-solid:#d92d20;--medium-solid:#f5b33d;--low-solid:#2a6be0;--good:#067647;--good-wash:#ebf9f0`;
const DARK = `--page:#111116;--surface:#19191f;--sunken:#222229;--line:#2f2f39;--ink:#e9e9f0;--soft:#a0a0b2;--accent:#a79dff;
--high:#ff9389;--high-wash:#2f1b1c;--medium:#f3bd62;--medium-wash:#292216;--low:#8ab9ff;--low-wash:#172236;
--high-solid:#d92d20;--medium-solid:#e9a93a;--low-solid:#2a6be0;--good:#6ad79d;--good-wash:#14281f`;

const TONES = ["high", "medium", "low", "good"]
  .map((tone) => `.${tone}{--tone:var(--${tone});--wash:var(--${tone}-wash);--solid:var(--${tone}-solid)}`)
  .join("\n");

/** The page's whole style. Paper always gets the light colours. */
export const STYLE = `
:root{${LIGHT};--mono:ui-monospace,SFMono-Regular,Menlo,Consolas,"DejaVu Sans Mono",monospace}
@media screen and (prefers-color-scheme:dark){:root{${DARK}}}
${TONES}
.neutral{--tone:var(--soft);--wash:var(--sunken)}
*{box-sizing:border-box}
html{font-size:14px;scroll-padding-top:5rem}
body{display:grid;grid-template-columns:13.5rem minmax(0,66rem);justify-content:center;gap:2.5rem;margin:0;
padding:2.75rem 2rem 6rem;background:var(--page);color:var(--ink);overflow-wrap:anywhere;
font:1rem/1.55 Inter,system-ui,-apple-system,"Segoe UI",Roboto,sans-serif}
a{color:var(--accent);text-decoration:none}
a:hover{text-decoration:underline}
code,pre,.diff{font:.88em/1.55 var(--mono);unicode-bidi:isolate}
code{padding:.1em .35em;border-radius:4px;background:color-mix(in srgb,var(--soft) 12%,transparent)}
p,dl,dd{margin:0}
.muted,.note{color:var(--soft)}
.note{font-size:.92rem}

nav{position:sticky;top:2.75rem;align-self:start;display:grid;gap:1px}
nav b{padding:0 .7rem .9rem;font-size:1.1rem;letter-spacing:-.01em}
nav a{padding:.35rem .7rem;border-radius:6px;color:var(--soft)}
nav a:hover{background:var(--line);color:var(--ink);text-decoration:none}
header>p{color:var(--accent);font-weight:600}
h1{margin:.1rem 0 .6rem;font-size:1.9rem;line-height:1.2;letter-spacing:-.02em}
h2{margin:2.75rem 0 0;font-size:1.25rem;letter-spacing:-.01em}
h3{margin:0;font-size:1rem;font-weight:600}
h3 .muted{font-weight:400}
section>*+*{margin-top:.9rem}
section>.note+.note{margin-top:.3rem}
section>h3{margin-top:1.6rem}
.details{display:flex;flex-wrap:wrap;gap:.2rem 1.6rem}
.details div{display:flex;gap:.45rem;align-items:baseline}
.details code,.fields code,td:not(.wide) code,td.wide code:only-child{padding:0;background:none}
dt{color:var(--soft)}
.details dt{flex:none}

.badge{display:inline-block;padding:0 .5em;border:1px solid color-mix(in srgb,var(--tone) 28%,transparent);
border-radius:5px;background:var(--wash);color:var(--tone);font-size:.84rem;font-weight:500;line-height:1.55;white-space:nowrap}
.verdict{padding:1rem 1.25rem;border:1px solid color-mix(in srgb,var(--tone) 30%,transparent);border-radius:10px;
background:var(--wash)}
.verdict strong{color:var(--tone);font-size:1.15rem;font-weight:600}
.verdict p{margin-top:.35rem}
.figures,.table,.timeline,.card,section>.fields{border:1px solid var(--line);border-radius:10px;background:var(--surface)}
.figures{display:flex;flex-wrap:wrap;overflow:hidden}
.figures div{flex:1 1 6.5rem;padding:.75rem 1.25rem;box-shadow:-1px 0 var(--line),0 -1px var(--line);white-space:nowrap}
.figures dt{font-size:.88rem}
.figures dd{font-size:1.4rem;font-weight:600;letter-spacing:-.02em}
.fields{display:grid;gap:.35rem}
.fields div,.advice{display:grid;grid-template-columns:8.5rem minmax(0,1fr);gap:1rem;align-items:baseline}
section>.fields{gap:.6rem;padding:1rem 1.25rem}
section>.fields div{grid-template-columns:6rem minmax(0,1fr)}

.table{overflow-x:auto}
table{width:100%;border-collapse:collapse}
th,td{padding:.55rem .75rem;text-align:left;vertical-align:baseline;white-space:nowrap}
:is(th,td):first-child{padding-left:1.25rem}
:is(th,td):last-child{padding-right:1.25rem}
th{color:var(--soft);font-size:.88rem;font-weight:500}
td{border-top:1px solid var(--line)}
td.wide{width:100%;min-width:13rem;white-space:normal}
td.wrap{min-width:11rem;white-space:normal}
td.words{overflow-wrap:normal;white-space:normal}
.number{text-align:right;font-variant-numeric:tabular-nums}

.card{overflow:hidden;padding:0 1.25rem 1.1rem}
.card>h3{margin:0 -1.25rem;padding:.7rem 1.25rem;border-bottom:1px solid var(--line)}
.card>h3 .badge{margin-left:.3rem}
.card>*+*{margin-top:.8rem}
.card:target{border-color:var(--accent)}
.advice{margin-inline:-.6rem;padding:.55rem .6rem;border-radius:6px;background:var(--sunken)}
.advice b{font-weight:600}
.card>:is(.advice,.fields)+p:not(.advice){margin:1.1rem -1.25rem 0;padding:1rem 1.25rem 0;border-top:1px solid var(--line)}
.card>.diff{margin:0 -1.25rem -1.1rem;padding:.4rem 0}
.diff div{display:grid;grid-template-columns:1.4rem minmax(0,1fr);padding:.08rem 1.25rem;white-space:pre-wrap}
.diff .added{background:var(--good-wash);color:var(--good)}
.diff .removed{background:var(--high-wash);color:var(--high)}
.diff .skipped{color:var(--soft)}

.other,.fold{--dot:color-mix(in srgb,var(--soft) 55%,transparent)}
.person{--dot:var(--low)}
.model{--dot:var(--accent)}
.tool{--dot:var(--soft)}
.failed{--dot:var(--high-solid)}
.overview{display:flex;flex-wrap:wrap;align-items:end;gap:.3rem 2px}
.overview a{flex:1 0 4px;height:.8rem;border-radius:2px;background:var(--dot);opacity:.35}
.overview small{flex:100%;color:var(--soft);font-size:.84rem}
.overview .failed,.overview a:hover{opacity:1}
.overview .marked{height:1.6rem;background:var(--solid);opacity:1}
.timeline{margin-bottom:0;padding:0;list-style:none;overflow:hidden}
.timeline li{display:grid;grid-template-columns:4.6rem 6.8rem minmax(0,1fr) auto;gap:0 .8rem;align-items:baseline;
padding:.55rem 1.25rem}
.timeline li+li{border-top:1px solid var(--line)}
.timeline .fold{background:var(--sunken)}
.timeline .marked{background:color-mix(in srgb,var(--wash) 55%,var(--surface));box-shadow:inset 3px 0 var(--solid)}
.timeline li:has(:target){outline:2px solid var(--accent);outline-offset:-2px}
.step,.time{color:var(--soft);font-size:.88rem;font-variant-numeric:tabular-nums}
.time:not(:empty){min-width:3.6rem;text-align:right}
.label{font-size:.92rem;font-weight:500}
.label::before{content:"";display:inline-block;width:.5rem;height:.5rem;margin-right:.5rem;border-radius:50%;
background:var(--dot);vertical-align:.05em}
.fold .label::before{background:none;box-shadow:inset 0 0 0 1.5px var(--dot)}
.text,.outcome,.marks{display:block}
.outcome,.marks{margin-top:.25rem}
.marks{font-size:.92rem;line-height:1.9}
.marks a.badge{border-color:transparent;background:var(--solid);color:#fff}
.marks a.medium{color:#2b1a00}
.timeline code{word-break:break-all}
.outcome code,.text code:not(:first-child){padding:0;background:none}
.outcome code{color:var(--soft)}
.tool .text code:first-child{font-weight:600}
summary{position:relative;padding-right:1.4rem;list-style:none;cursor:pointer}
summary::-webkit-details-marker{display:none}
summary::after{content:"";position:absolute;top:.55rem;right:.2rem;width:.42rem;height:.42rem;border:solid var(--soft);
border-width:0 1.5px 1.5px 0;transform:rotate(-45deg)}
[open]>summary::after{transform:rotate(45deg)}
details>b{display:block;margin-top:.7rem;color:var(--soft);font-size:.84rem;font-weight:500}
pre{max-height:28rem;margin:.2rem 0 .4rem;padding:.7rem .9rem;overflow:auto;border:1px solid var(--line);border-radius:6px;
background:var(--sunken);white-space:pre-wrap}

@media screen{
details:not([open]) .outcome{overflow:hidden;color:var(--soft);text-overflow:ellipsis;white-space:nowrap}
td.wrap{min-width:15rem}
th.number{min-width:5rem}
}
@media screen and (max-width:1000px){
body{display:block;padding:1.25rem 1rem 4rem}
nav{position:static;display:flex;flex-wrap:wrap;align-items:baseline;margin:0 -.7rem 1.5rem}
nav b{width:100%;padding-bottom:.3rem}
}
@media screen and (max-width:620px){
td.wide{min-width:22rem}
.timeline li{grid-template-columns:auto minmax(0,1fr) auto}
.timeline li>div{grid-row:2;grid-column:1/-1}
.fields div,section>.fields div,.advice{grid-template-columns:minmax(0,1fr);gap:0}
}
@page{margin:16mm 14mm;@bottom-right{content:counter(page) " / " counter(pages);color:#626273;font:8pt sans-serif}}
@media print{
html{font-size:8.5pt;color-scheme:light;-webkit-print-color-adjust:exact;print-color-adjust:exact}
body{display:block;padding:0 2px;background:none}
nav,.overview,summary::after{display:none}
a{color:inherit}
h2{margin-top:2rem}
h2,h3{break-after:avoid}
tr,.timeline li,.verdict,.figures,.fields,.advice,.diff div{break-inside:avoid}
.card>p:not(.advice){break-after:avoid}
.table,.timeline,.card{overflow:visible;box-decoration-break:clone}
.timeline{border-radius:0}
summary{padding:0}
pre{max-height:none}
}
`;
