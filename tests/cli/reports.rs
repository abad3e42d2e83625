//! The HTML pages, as a browser shows them. Each test says so if there is no Chromium.

use super::*;

const BROWSERS: [&str; 3] = ["chromium", "chromium-browser", "google-chrome"];

/// Markup that would leave its mark if a page took it for markup.
const MARKUP: &str = "<img src=x onerror=document.body.id=1><b>";

/// Added to a page, to write down what the browser made of it.
const PROBE: &str = "<script>addEventListener('load', () => {
    const all = selector => [...document.querySelectorAll(selector)];
    const shown = selector => all(selector).filter(element => element.getBoundingClientRect().width > 0);
    const texts = selector => shown(selector).map(element => element.textContent.trim());
    const colours = selector => new Set(shown(selector).map(element => getComputedStyle(element).backgroundColor)).size;
    const [source, ir] = all('.sides .pane').map(pane => pane.getBoundingClientRect());
    const seen = JSON.stringify({
        text: document.body.innerText,
        injected: all('img, b').length + document.body.id.length,
        fetched: performance.getEntriesByType('resource').length,
        overflows: document.documentElement.scrollWidth > innerWidth,
        deadLinks: all('a').filter(link => !document.querySelector(link.hash)).length,
        guilty: texts('.passes .guilty'),
        passColours: colours('.passes li'),
        here: texts('.here td:last-child'),
        sideBySide: !!ir && source.right <= ir.left && source.top == ir.top,
        changed: shown('.added, .removed').length,
        lanes: ['rect', '.on', '.wrong'].map(kind => shown('.lanes ' + kind).length),
        images: all('.images svg').map(image => [...image.children].map(pixel => pixel.getAttribute('fill')).join()),
        dots: shown('.timeline circle').length,
        bars: shown('.bar div').length,
    });
    document.title = [...new TextEncoder().encode(seen)].map(byte => byte.toString(16).padStart(2, 0)).join('');
})</script>";

/// What the browser made of a page. Every page must need nothing else, fit its window and keep text as text.
fn view(sandbox: &Sandbox, page: &str) -> Option<Value> {
    // Without its policy the page lets the probe run, and so would anything that got in.
    let text = sandbox.read(page);
    assert!(text.contains("Content-Security-Policy") && !text.contains("<script"));
    sandbox.write("probed.html", text.replace("Content-Security-Policy", "Unused") + PROBE);
    let open = |browser| {
        // Chromium's sandbox does not start as root, as in a container. The page is our own, and no name resolves.
        Command::new(browser)
            .args(["--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--window-size=1280,900"])
            .args(["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--dump-dom"])
            .arg(format!("--user-data-dir={}", sandbox.path("browser").display()))
            .arg(sandbox.path("probed.html"))
            .output()
            .ok()
    };
    let Some(output) = BROWSERS.into_iter().find_map(open) else {
        skip(&format!("none of {BROWSERS:?} is on PATH"));
        return None;
    };
    let dom = String::from_utf8_lossy(&output.stdout);
    let title = dom.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    let (title, _) = title.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let seen: Value = serde_json::from_slice(&hex::decode(title).unwrap()).unwrap();
    for (key, sound) in
        [("injected", json!(0)), ("fetched", json!(0)), ("overflows", json!(false)), ("deadLinks", json!(0))]
    {
        assert_eq!(seen[key], sound, "{key} in {page}");
    }
    Some(seen)
}

#[test]
fn a_check_shows_the_guilty_pass_the_line_and_the_changed_ir() {
    let source = ROUND_DOWN.replace("roundDown(i + 1);", &format!("roundDown(i + 1); // {MARKUP}"));
    let sandbox = Sandbox::new(&[("s/a&lt.hlsl", &source), ("s/broken.hlsl", &format!("#error {MARKUP}"))]);
    sandbox.run(1, &format!("check s --fault {FAULT} --html page.html"));
    let Some(seen) = view(&sandbox, "page.html") else { return };
    assert_eq!((&seen["guilty"], &seen["passColours"]), (&json!(["fold"]), &json!(3)));
    assert_eq!(seen["here"], json!([format!("Out[i] = roundDown(i + 1); // {MARKUP}")]));
    assert!(seen["sideBySide"] == true && seen["changed"].as_u64() > Some(0), "{seen}");
    assert_has(seen["text"].as_str().unwrap(), &["a&lt.hlsl", &format!("#error {MARKUP}")]);
}

#[test]
fn a_diff_shows_the_lanes() {
    let shader = |body: &str| SCAN.replace("Out[i] = WavePrefixSum(i + 1);", body);
    let inside = shader("if (i & 1) Out[i] = WaveActiveSum(i);");
    let hoisted = shader("uint s = WaveActiveSum(i); if (i & 1) Out[i] = s;");
    let sandbox = Sandbox::new(&[("a.hlsl", &inside), ("b.hlsl", &hoisted)]);
    sandbox.run(1, "diff a.hlsl b.hlsl --wave-size 4 --html page.html");
    let Some(seen) = view(&sandbox, "page.html") else { return };
    // Three rows of four lanes: two are active before, four after, and two get other values.
    assert_eq!(seen["lanes"], json!([12, 6, 2]));
}

#[test]
fn a_pixel_shader_shows_both_images() {
    let shader = |colour| format!("float4 main(float4 p : SV_Position) : SV_Target {{ return float4({colour}, 1); }}");
    let sandbox = Sandbox::new(&[("red.hlsl", &shader("1, 0, 0")), ("blue.hlsl", &shader("0, 0, 1"))]);
    sandbox.run(1, "diff red.hlsl blue.hlsl --html page.html");
    let Some(seen) = view(&sandbox, "page.html") else { return };
    let has = |image: usize, colour| seen["images"][image].as_str().unwrap().contains(colour);
    assert!(has(0, "#ff0000") && !has(0, "#0000ff") && has(1, "#0000ff") && !has(1, "#ff0000"), "{seen}");
}

#[test]
fn a_campaign_shows_its_findings_over_time_and_its_passes() {
    let sandbox = Sandbox::new(&[]);
    sandbox.run(1, &format!("fuzz --fault {COMMON_FAULT} --max-findings 1 --reduce-time 1s --out c"));
    sandbox.run(0, "report c");
    let Some(seen) = view(&sandbox, "c/report.html") else { return };
    assert!(seen["dots"] == 1 && seen["bars"].as_u64() > Some(3), "{seen}");
    assert_has(seen["text"].as_str().unwrap(), &["1 distinct finding", "simplify-cfg"]);
}
