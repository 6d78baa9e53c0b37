#pragma once

#include <string_view>

namespace stemfill::report {

constexpr std::string_view kPageStyle = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 1050px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.6em; }
h2 { font-size: 1.25em; margin: 1.6em 0 .5em; padding-top: .8em; border-top: 1px solid #ddd; }
svg { display: block; max-width: 100%; height: auto; }
.tables { display: flex; flex-wrap: wrap; gap: 1em 3em; align-items: start; overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
caption { text-align: left; font-weight: 600; padding-bottom: .3em; }
th, td { padding: .15em .7em; border-bottom: 1px solid #e6e6e6; text-align: left; }
.number { text-align: right; white-space: nowrap; }
pre { white-space: pre-wrap; background: #f4f4f4; padding: .7em; }
.hint { color: #555; font-size: .9em; margin: .4em 0; }
.player { display: flex; flex-wrap: wrap; gap: .4em; align-items: center;
          position: sticky; top: 0; background: #fff; padding: .3em 0; }
.player[hidden] { display: none; }
button { font: inherit; padding: .25em .9em; border: 1px solid #888; border-radius: 4px;
         background: #fff; cursor: pointer; }
button[aria-pressed="true"] { background: #0072b2; border-color: #0072b2; color: #fff; }
.play { width: 5em; margin-right: .8em; }
.position { flex: 1; }
output { min-width: 4.5em; text-align: right; font-variant-numeric: tabular-nums; }
.panel { cursor: pointer; }
.panel.heard { stroke: #0072b2; stroke-width: 3; }
.cursor { fill: #fff; }
.no-holes .holes { display: none; }
)css";

}  // namespace stemfill::report
