{#- A figure that stands alone, in plain shapes and attributes, which drawing programs and word processors all read. -#}
{% set left, top, width, height = 70, 40, 620, 300 -%}
{% set hues = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#ddcc33", "#882255", "#115522"] -%}
{% set dashes = ["none", "7 4", "2 3", "10 3 2 3"] -%}
{% set classes = range(profile.n_lines)|list if profile else ["fic", "bic"] -%}
{% set bottom = top + height + (25 + 5 * [plot.x_ticks|map("last")|map("length")|max, 32]|min if plot.has_names else 50) -%}
{% macro x(percent) %}{{ (left + width * percent / 100)|round(1) }}{% endmacro -%}
{% macro y(percent) %}{{ (top + height * (1 - percent / 100))|round(1) }}{% endmacro -%}
{% set right = left + width + (250 if group_names else 130) -%}
<svg xmlns="http://www.w3.org/2000/svg" width="{{ right }}" height="{{ bottom }}" viewBox="0 0 {{ right }} {{ bottom }}" font-family="Helvetica, Arial, sans-serif" font-size="12">
<rect width="100%" height="100%" fill="#fff"/>
<text x="{{ left }}" y="{{ top - 14 }}">
{%- if not profile %}Information criteria of standard models (lower is better; a ring marks the choice)
{%- elif profile.unit == "share" %}Share of the group{{ " with " ~ profile.level|name if profile.level }}
{%- elif profile.unit == "mean" %}Mean answer
{%- elif profile.unit == "curve" %}Mean of the measure
{%- else %}Standard deviations from the average{% endif %}
{%- if profile and profile.has_intervals %} ({{ "bars" if plot.has_names else "bands" }}: 95% confidence intervals){% endif %}</text>
{%- for at, label in plot.y_ticks %}
<line x1="{{ left }}" x2="{{ left + width }}" y1="{{ y(at) }}" y2="{{ y(at) }}" stroke="#e4e7eb"/><text x="{{ left - 6 }}" y="{{ y(at) }}" dy="4" text-anchor="end">{{ label }}</text>
{%- endfor %}
{%- for at, label in plot.x_ticks %}
<text transform="translate({{ x(at) }} {{ top + height + 16 }}){{ ' rotate(-50)' if plot.has_names }}" text-anchor="{{ 'end' if plot.has_names else 'middle' }}">{{ label|name(32) }}</text>
{%- endfor %}
{%- if not plot.has_names %}
<text x="{{ left + width // 2 }}" y="{{ bottom - 10 }}" text-anchor="middle">{{ "Time" if profile else "Number of components" }}</text>
{%- endif %}
<rect x="{{ left }}" y="{{ top }}" width="{{ width }}" height="{{ height }}" fill="none" stroke="#57606a"/>
{%- for class in classes %}
{%- set hue, dash, key = hues[loop.index0], dashes[loop.index0 % 4], top + 10 + 20 * loop.index0 %}
<g stroke="{{ hue }}" fill="none">
{%- for path in plot.paths if path.class == ("g" ~ class if profile else class) %}
{%- if path.shape == "band" %}
<polygon points="{% for across, up in path.points %}{{ x(across) }},{{ y(up) }} {% endfor %}" stroke="none" fill="{{ hue }}" fill-opacity="0.25"/>
{%- elif path.shape in ["line", "whisker"] %}
<polyline points="{% for across, up in path.points %}{{ x(across) }},{{ y(up) }} {% endfor %}"{% if path.shape == "line" %} stroke-width="2" stroke-dasharray="{{ dash }}"{% endif %}/>
{%- else %}{% for across, up in path.points %}
<circle cx="{{ x(across) }}" cy="{{ y(up) }}" {% if path.shape == "ring" %}r="8"{% else %}r="3" fill="{{ hue }}"{% endif %}/>
{%- endfor %}{% endif %}
{%- endfor %}
<line x1="{{ left + width + 10 }}" x2="{{ left + width + 36 }}" y1="{{ key }}" y2="{{ key }}" stroke-width="2" stroke-dasharray="{{ dash }}"/>
</g>
<text x="{{ left + width + 42 }}" y="{{ key + 4 }}">{% if profile %}{{ group_names[class]|name(24) if group_names else "Group " ~ class|number }} ({{ profile.weights[class]|percent }}){% else %}{{ "−2 × FIC" if class == "fic" else "BIC" }}{% endif %}</text>
{%- endfor %}
</svg>
