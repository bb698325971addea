package dev.deice.cli.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.deice.core.monitor.fleet.FleetReport;
import dev.deice.core.runtime.text.GzipJson;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.Map;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.text.StringSubstitutor;

/** Renders a report as one HTML file. Styles and scripts are inline, and nothing else may load. */
public final class ReportPage {
  private static final String CHART_JS = "/META-INF/resources/webjars/chart.js/4.4.1/";

  private ReportPage() {}

  public static String of(FleetReport report) {
    String style = resource("page.css");
    String script = resource("charts.js") + resource("page.js");
    String license = resource(CHART_JS + "LICENSE.md");
    String chart =
        resource(CHART_JS + "dist/chart.umd.js").replaceFirst("//# sourceMappingURL=.*", "");
    String library = "/*\nChart.js\n\n%s*/\n%s".formatted(license, chart);
    return new StringSubstitutor(
            Map.of(
                "style", style,
                "styleHash", hash(style),
                "library", library,
                "libraryHash", hash(library),
                "script", script,
                "scriptHash", hash(script),
                // Small for thousands of tables, and no name can close the element that holds it.
                "report", Base64.getEncoder().encodeToString(GzipJson.bytes(report))))
        .setDisableSubstitutionInValues(true)
        .replace(resource("page.html"));
  }

  private static String hash(String inline) {
    return "'sha256-" + Base64.getEncoder().encodeToString(DigestUtils.sha256(inline)) + "'";
  }

  private static String resource(String name) {
    try (InputStream in = requireNonNull(ReportPage.class.getResourceAsStream(name), name)) {
      // A browser normalizes line ends before it hashes the text.
      return new String(in.readAllBytes(), UTF_8).replace("\r\n", "\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
