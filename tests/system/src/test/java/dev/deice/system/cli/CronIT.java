package dev.deice.system.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deice.harness.Await;
import dev.deice.harness.BackgroundProcess;
import dev.deice.harness.Command;
import dev.deice.harness.JsonTrees;
import dev.deice.harness.Project;
import dev.deice.harness.Tools;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Types the manual's walk-through into a shell. Only the ports and the scrape interval differ. */
@Tag("slow")
class CronIT {
  private static final Pattern PORT = Pattern.compile("\\b(9000|9009|9099|9109)\\b");

  private final Map<String, String> ports = new HashMap<>();
  private BackgroundProcess shell;
  private int typed;
  @TempDir Path folder;

  /** conda-forge has neither promtool nor node_exporter. */
  @BeforeAll
  static void requirePrograms() {
    Command.Result found =
        Command.of("bash", "-c", "type prometheus promtool prometheus-node-exporter socat curl")
            .run();
    Assumptions.assumeTrue(
        found.status() == 0 || Boolean.parseBoolean(System.getenv("DEICE_REQUIRE_TOOLS")),
        "This test needs the Debian packages that docs/cron.md installs.");
    found.orThrow();
  }

  @Test
  void promtoolAcceptsTheRulesAndTheirTests() {
    Path files = Project.file("deploy/prometheus");
    Command.of("promtool", "check", "config", "prometheus.yml").in(files).run().orThrow();
    Command.of("promtool", "check", "rules", "alerts.yml").in(files).run().orThrow();
    Command.of("promtool", "test", "rules", "alerts-test.yml").in(files).run().orThrow();
  }

  @Test
  void theWalkThroughEndsInAMonitoredLake() throws IOException {
    String manual = Files.readString(Project.file("docs/cron.md"));
    List<String> steps = matches("(?s)\\*\\*\\d\\. .*?```sh\n(.*?)```", manual);
    try (BackgroundProcess started = startShell()) {
      shell = started;
      type(steps.get(0));
      assertThat(type(steps.get(1))).contains("logs.requests", "sales.orders", "METADATA_BLOAT");
      assertThat(type(steps.get(2)))
          .startsWith("1\n")
          .contains("METADATA_BLOAT on logs.requests", "MAINTENANCE_OVERDUE on logs.clicks")
          .doesNotContain("sales.");
      awaitQuery("ALERTS{alertstate=\"firing\",alertname=\"DeiceTableWarning\"}");
      assertThat(type(steps.get(3)))
          .containsPattern("table=\"logs.requests\"} => 168")
          .contains("DeiceMaintenanceOverdue");

      assertThat(emptyPanels()).allMatch(query -> query.matches(".*(run|maintenance).*"));

      assertThat(type(steps.get(4))).isEmpty();
      awaitQuery(
          "deice_snapshots{table=\"logs.requests\"} < 60 and on() absent(ALERTS{alertstate=\"firing\"})");
      assertThat(type("grep -c 'POST /' webhook.log")).isEqualTo("1\n");
      assertThat(type("promtool check metrics < metrics/deice.prom")).isEmpty();

      assertThat(emptyPanels()).singleElement().asString().contains("deice_finding_severity");
      runTheShippedJobs(manual);
    }
  }

  private List<String> emptyPanels() throws IOException {
    JsonNode dashboard =
        JsonTrees.parse(Files.readAllBytes(Project.file("deploy/grafana/dashboard.json")));
    List<String> queries = dashboard.findValuesAsText("expr");
    assertThat(queries).hasSameSizeAs(dashboard.get("panels"));
    return queries.stream()
        .filter(each -> !query(each.replace("$table", ".*")).contains("=>"))
        .toList();
  }

  /** Here the probe and the run have a file each, in one folder. */
  private void runTheShippedJobs(String manual) throws IOException {
    Stream<String> crontab = matches("/opt/deice/deice (.+)", manual).stream();
    Stream<String> cronJobs =
        matches("args: \\[(.+)]", Files.readString(Project.file("deploy/kubernetes/deice.yaml")))
            .stream()
            .map(words -> words.replace(",", ""));
    List<String> jobs = Stream.concat(crontab, cronJobs).toList();
    assertThat(jobs).hasSize(4);
    type("rm metrics/deice.prom");
    for (String job : jobs) {
      String own = job.replaceAll("/var/\\S+", "metrics/" + job.split(" ", 2)[0] + ".prom");
      assertThat(type("deice " + own + " --catalog jdbc:sqlite:demo.db")).isEmpty();
    }
    awaitQuery("count(deice_failed_tables{file=~\"(probe|run).prom\"} == 0) == 2");
    assertThat(type("cat exporter.log")).doesNotContain("level=error");
  }

  private BackgroundProcess startShell() throws IOException {
    Path home = folder.resolve("deice");
    Path settings = Files.createDirectories(home.resolve("deploy/prometheus"));
    Files.createSymbolicLink(home.resolve("deice"), Launcher.FILE);
    for (String name : List.of("prometheus.yml", "alerts.yml")) {
      String text = Files.readString(Project.file("deploy/prometheus/" + name));
      Files.writeString(settings.resolve(name), withFreePorts(text).replace("15s", "1s"));
    }
    // Tools puts MinIO on the PATH.
    return Tools.command("/bin/bash", "-e")
        .in(home)
        .environment(Map.of("TMPDIR", folder.toString()))
        .start();
  }

  /** Returns what the lines printed. The shell ends, and the test fails, if one of them fails. */
  private String type(String lines) {
    int before = shell.log().length();
    String prompt = "typed " + ++typed + "\n";
    var keyboard = new PrintStream(shell.process().getOutputStream(), true, UTF_8);
    keyboard.println("{\n" + withFreePorts(lines) + "\n} </dev/null; printf '" + prompt + "'");
    shell.await(lines, () -> shell.log().endsWith(prompt));
    return shell.log().substring(before).replace(prompt, "");
  }

  private String query(String promql) {
    return type("promtool query instant http://127.0.0.1:9099 '" + promql + "'");
  }

  private void awaitQuery(String promql) {
    Await.until(promql, () -> type("sleep 1").isEmpty() && query(promql).contains("=>"));
  }

  private String withFreePorts(String text) {
    return PORT.matcher(text)
        .replaceAll(
            port ->
                ports.computeIfAbsent(
                    port.group(), fixed -> Integer.toString(BackgroundProcess.freePort())));
  }

  private static List<String> matches(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(found -> found.group(1)).toList();
  }
}
