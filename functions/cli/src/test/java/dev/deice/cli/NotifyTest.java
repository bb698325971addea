package dev.deice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import dev.deice.core.runtime.text.Json;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class NotifyTest extends CronTestBase {
  private static final String SECRET = "Zq7secret";

  private final List<String> posts = new CopyOnWriteArrayList<>();
  private volatile int status = 200;
  private HttpServer server;
  private String url;
  private String notify;

  @BeforeEach
  void listen() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext(
        "/" + SECRET,
        exchange -> {
          posts.add(
              Json.read(exchange.getRequestBody().readAllBytes(), JsonNode.class)
                  .get("text")
                  .asText());
          exchange.getResponseHeaders().set("Location", url);
          exchange.sendResponseHeaders(status, 0);
          exchange.getResponseBody().write(url.getBytes(StandardCharsets.UTF_8));
          exchange.close();
        });
    url = "http://127.0.0.1:" + server.getAddress().getPort() + "/" + SECRET;
    notify = "--notify=" + url;
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void aProbePostsWhatIsNewOrWorseAndWhatReturns() {
    assertThat(deice("probe", "--quiet", "--scheduled", notify))
        .isEqualTo(new Invocation(0, "", ""));
    deice("probe", "--scheduled", notify);
    deice("probe", NOT_DUE);
    deice("probe", notify);
    assertThat(posts).hasSize(1);
    assertThat(posts.get(0))
        .contains(
            "WARNING MAINTENANCE_OVERDUE on logs.requests",
            " run logs.requests --steps expire,sweep --catalog",
            "deice explain MAINTENANCE_OVERDUE")
        .doesNotContain(SECRET, "Repair:");

    deice("probe", "--snapshots-warning=2", notify);
    deice("probe", "--snapshots-warning=1", "--critical-factor=2", notify);
    deice("probe", "--snapshots-warning=2", notify);
    assertThat(posts).hasSize(3);
    assertThat(posts.get(1))
        .contains("WARNING SNAPSHOTS_OVERDUE")
        .doesNotContain("MAINTENANCE_OVERDUE");
    assertThat(posts.get(2)).contains("CRITICAL SNAPSHOTS_OVERDUE");

    deice("probe", NOT_DUE, notify);
    deice("probe", notify);
    assertThat(posts).hasSize(4).endsWith(posts.get(0));
  }

  @Test
  void eachOutageOfARunIsPostedOnce() throws IOException {
    for (int outage = 1; outage <= 2; outage++) {
      without("catalog.db", () -> deice("run", notify));
      deice("probe", NOT_DUE, notify);
      without("catalog.db", () -> deice("run", notify));
      deice("run", notify);
      assertThat(posts).hasSize(outage).allMatch(text -> text.contains("CATALOG_ERROR on *.*"));
    }
    Path policy = Files.writeString(folder.resolve("policy.yaml"), "retian: 3d");
    deice("run", "--policy=" + policy, notify);
    deice("run", "--policy=" + policy, notify);
    assertThat(posts).hasSize(3).last().asString().contains("INVALID_POLICY", "retian");
  }

  @Test
  void aHealthyJobDoesNotEndAnotherJobsFailure() throws IOException {
    Path policy = Files.writeString(folder.resolve("policy.yaml"), "retian: 3d");
    String catalog = "--catalog=" + table.catalogUrl();
    String state = "--state-dir=" + folder.resolve("state");

    for (int hour = 0; hour < 2; hour++) {
      deice("probe", "--policy=" + policy, notify);
      Invocation.of("probe", "sales.*", "--policy=" + policy, catalog, state, notify);
      Invocation.of("probe", "logs.*", NOT_DUE, catalog, state, notify);
    }

    assertThat(posts).hasSize(2).last().asString().contains("INVALID_POLICY on sales.*");
  }

  @Test
  void aPolicyThatNamesTheTablesIsNewsEachTimeItBreaks() throws IOException {
    for (String text : List.of("retian: 3d", "include: logs.*", "retian: 3d", "retian: 3d")) {
      Invocation.of(
          "probe",
          "--policy=" + Files.writeString(folder.resolve("policy.yaml"), text),
          "--catalog=" + table.catalogUrl(),
          "--state-dir=" + folder.resolve("state"),
          NOT_DUE,
          notify);
    }

    assertThat(posts).hasSize(2).allMatch(text -> text.contains("INVALID_POLICY"));
  }

  @Test
  void whatAStackHasSentAndRepairedIsNeitherUsedNorChanged() throws IOException {
    String stacks =
        """
        {"firstSeenMillis": 1, "told": {"MAINTENANCE_OVERDUE": "WARNING", "SMALL_FILES": "ESCALATED"},
         "repair": {"runId": "a-repair", "startedMillis": 1, "untilMillis": 2, "codes": ["SMALL_FILES"]}}""";
    Path watch = Files.createDirectories(folder.resolve("state/watch"));
    Path file = Files.writeString(watch.resolve("logs.requests.json"), stacks);

    deice("probe", "--scheduled", notify);

    assertThat(file).hasContent(stacks);
    assertThat(folder.resolve("state/schedule/watch.json.gz")).doesNotExist();
    assertThat(posts).singleElement().asString().contains("MAINTENANCE_OVERDUE");
  }

  @Test
  void aFailedPostIsLoudAndIsRepeated() throws IOException {
    Path metrics = folder.resolve("deice.prom");
    for (int answer : List.of(404, 307, 500)) {
      status = answer;
      Invocation probe = deice("probe", "--json", "--verbose", notify, "--metrics-file=" + metrics);
      assertThat(probe.status()).isEqualTo(1);
      assertThat(probe.err()).contains("WEBHOOK_FAILED", "status " + answer);
      assertThat(probe.document() + probe.err()).doesNotContain(SECRET);
    }
    assertThat(Files.readString(metrics)).containsPattern("deice_notification_failed\\S+ 1");

    status = 200;
    assertThat(deice("probe", notify).status()).isZero();
    deice("probe", notify);
    assertThat(posts).hasSize(4).containsOnly(posts.get(0));
  }

  @Test
  void noSlipOfTheUsersShowsTheUrl() {
    List<List<String>> slips =
        List.of(
            List.of("--notify", url + " x"),
            List.of("--notify", url.replace("http:", "ftp:")),
            List.of("--notify", url.replace("http://", "")),
            List.of("--notify " + url),
            List.of("--notify:" + url),
            List.of("--quiet --notify " + url),
            List.of("--concurrency", "2 --notify " + url),
            List.of("--retain", "2d --notify " + url),
            List.of("--verbose", "--metrics-file", "a.prom " + notify),
            List.of("--notfy", url),
            List.of("--notfy=" + url),
            List.of("--notify", "--quiet", url),
            List.of("--metrics-file", notify),
            List.of("--concurrency", notify),
            List.of(notify, notify),
            List.of(url));
    for (List<String> slip : slips) {
      Invocation probe = deice("probe", slip.toArray(String[]::new));
      assertThat(probe.status()).as("%s", slip).isEqualTo(2);
      assertThat(probe.out() + probe.err()).isNotEmpty().doesNotContain(SECRET);
    }
    assertThat(deice("probe", "--verbose", "--notify", url + " x").err()).doesNotContain(SECRET);
    assertThat(deice("plan", "--notify", url).err()).contains("--notify").doesNotContain(SECRET);
    assertThat(posts).isEmpty();
  }
}
