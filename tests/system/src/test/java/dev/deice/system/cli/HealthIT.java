package dev.deice.system.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deice.harness.Command;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.Project;
import dev.deice.harness.PyIceberg;
import dev.deice.harness.Python;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HealthIT {
  private static final String TABLE =
      "db.<!--<script></script><img src=x onerror=alert(1)>${script}&amp;";
  private static final String REGION = "<b>bold</b>";

  @TempDir static Path folder;
  private static JsonNode expected;
  private static JsonNode document;
  private static JsonNode tables;
  private static JsonNode seen;

  @BeforeAll
  static void report() {
    Path script = Project.file("tests/system/src/test/python/health_figures.py");
    expected = JsonTrees.parse(Python.script(script, folder, TABLE, REGION).run().orThrow().out());
    Command.Result report =
        Launcher.in(
                folder,
                "report",
                "db.empty",
                TABLE,
                "db.<b>absent",
                "--catalog",
                PyIceberg.jdbcUrl(folder))
            .arguments(
                "--keep-metadata=3",
                "--files-warning=1",
                "--min-input-files=2",
                "--out=lake.html",
                "--json")
            .run();
    assertThat(report.status()).as("%s", report).isEqualTo(1);
    document = JsonTrees.parse(report.out());
    tables = document.get("tables");
  }

  @Test
  void eachFigureIsWhatPyIcebergCalculates() {
    assertThat(expected.at("/sortOrder/maxDepth").asInt()).isGreaterThan(2);
    assertThat(expected.at("/dataFiles/smallShare").asDouble()).isStrictlyBetween(0.0, 1.0);
    assertThat(agreeing("", expected, tables.at("/1/health"))).isGreaterThan(100);
  }

  @Test
  void thePageDrawsItsChartsAndShowsMarkupAsText() throws IOException {
    Path page = folder.resolve("lake.html");
    JsonNode views = seen().get("views");

    assertThat(page)
        .content(UTF_8)
        .contains("Chart.js Contributors", "Permission is hereby granted");
    assertThat(views.at("/0/brightness").asInt()).isLessThan(50);
    assertThat(views.at("/1/brightness").asInt()).isGreaterThan(200);
    for (JsonNode view : views) {
      assertThat(view.get("names"))
          .extracting(JsonNode::asText)
          .containsExactly("db.<b>absent", TABLE, "db.empty");
      assertThat(view.get("text").asText())
          .contains(
              "TABLE_NOT_FOUND", "SMALL_FILES", "The worst of 4 partitions", "named 'db.<b>absent'")
          .doesNotContain("undefined", "null", "NaN");
      assertThat(view.get("commands"))
          .isNotEmpty()
          .containsExactlyInAnyOrderElementsOf(tables.findValues("command"));
      assertThat(view.get("drawn").asInt())
          .as("four charts, and the empty table's storage")
          .isEqualTo(5);
      for (String unwanted : List.of("foreign", "slanted", "overflow", "requests")) {
        assertThat(view.get(unwanted).asInt()).as(unwanted).isZero();
      }
    }
  }

  @Test
  void aLargeLakeShowsCriticalTablesFirstAndCanBeRankedAndFiltered() throws IOException {
    JsonNode lake = seen().get("lake");

    assertThat(lake.get("first"))
        .hasSize(100)
        .extracting(JsonNode::asText)
        .startsWith("db.t7", "db.t1000", "db.t1999");
    assertThat(lake.get("more")).hasSize(200);
    assertThat(lake.get("byCost"))
        .hasSize(100)
        .extracting(JsonNode::asText)
        .startsWith("db.t1999", "db.t1998");
    assertThat(lake.get("filtered"))
        .hasSize(11)
        .extracting(JsonNode::asText)
        .endsWith("db.t1990", "db.t199");
  }

  private static JsonNode seen() throws IOException {
    if (seen == null) {
      Path page = folder.resolve("lake.html");
      String lake =
          Files.readString(page).replaceFirst("(?<=application/gzip\">)[^<]+", largeLake());
      seen = Browser.view(page, lake, folder.resolve("profile"));
    }
    return seen;
  }

  /** Copies of the real table that grow with their number. One is critical, and one wasteful. */
  private static String largeLake() throws IOException {
    ObjectNode lake = document.deepCopy();
    ArrayNode copies = lake.putArray("tables");
    for (int number = 0; number < 2000; number++) {
      ObjectNode copy = tables.get(1).deepCopy();
      copy.put("table", "db.t" + number).put("severity", number == 7 ? "critical" : "warning");
      copy.withObject("/health/storage/total").put("bytes", 1_000_000L * number);
      copy.withObject("/health").put("wasteBytes", number == 1000 ? 999_999 : 0);
      copies.add(copy);
    }
    var packed = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(packed)) {
      out.write(lake.toString().getBytes(UTF_8));
    }
    return Base64.getEncoder().encodeToString(packed.toByteArray());
  }

  /** Checks each value that is wanted, and counts them. */
  private static int agreeing(String path, JsonNode wanted, JsonNode health) {
    JsonNode part = wanted.at(path);
    if (part.isContainerNode()) {
      Stream<?> children =
          part.isArray()
              ? IntStream.range(0, part.size()).boxed()
              : part.propertyStream().map(Map.Entry::getKey);
      return children.mapToInt(child -> agreeing(path + "/" + child, wanted, health)).sum();
    }
    if (part.isFloatingPointNumber()) {
      assertThat(health.at(path).asDouble(Double.NaN))
          .as(path)
          .isCloseTo(part.asDouble(), withinPercentage(1e-7));
    } else {
      assertThat(health.at(path).asText().replaceFirst("\\.0$", ""))
          .as(path)
          .isEqualTo(part.asText());
    }
    return 1;
  }
}
