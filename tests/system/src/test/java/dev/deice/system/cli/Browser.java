package dev.deice.system.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import com.sun.security.auth.module.UnixSystem;
import dev.deice.harness.Command;
import dev.deice.harness.JsonTrees;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.opentest4j.TestAbortedException;

/** Headless Chromium, on pages that a server of its own holds. */
final class Browser {
  private static final Pattern SEEN = Pattern.compile("<pre id=\"seen\">(.+)</pre>");

  private Browser() {}

  /** What viewer.html sees of a small report, on a phone and on a desktop, and of a large one. */
  static JsonNode view(Path report, String lake, Path profile) throws IOException {
    Command chromium = Command.of(program());
    if (new UnixSystem().getUid() == 0) {
      // It does not start as root otherwise.
      chromium.arguments("--no-sandbox");
    }
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    try (InputStream viewer = Browser.class.getResourceAsStream("viewer.html")) {
      serve(server, "/viewer.html", viewer.readAllBytes());
      serve(server, "/report.html", Files.readAllBytes(report));
      serve(server, "/lake.html", lake.getBytes(UTF_8));
      server.start();
      Command.Result shown =
          chromium
              .arguments("--headless", "--disable-gpu", "--disable-quic", "--no-first-run")
              .arguments(
                  "--disable-background-networking", "--disable-component-update", "--disable-sync")
              .arguments(
                  "--user-data-dir=" + profile,
                  "--enable-logging=stderr",
                  "--virtual-time-budget=5000",
                  "--dump-dom")
              .arguments("http://127.0.0.1:" + server.getAddress().getPort() + "/viewer.html")
              .limit(Duration.ofMinutes(2))
              .run()
              .orThrow();
      assertThat(shown.err()).doesNotContain("Uncaught", "Content Security Policy");
      Matcher seen = SEEN.matcher(shown.out());
      assertThat(seen.find()).as("%s", shown).isTrue();
      return JsonTrees.parse(URLDecoder.decode(seen.group(1), UTF_8));
    } finally {
      server.stop(0);
    }
  }

  private static void serve(HttpServer server, String path, byte[] page) {
    server.createContext(
        path,
        exchange -> {
          exchange.getResponseHeaders().set("Content-Type", "text/html");
          exchange.sendResponseHeaders(200, page.length);
          try (var out = exchange.getResponseBody()) {
            out.write(page);
          }
        });
  }

  private static Path program() {
    String remedy = "This test needs chromium on PATH. On Debian: apt-get install chromium.";
    return Arrays.stream(System.getenv("PATH").split(File.pathSeparator, -1))
        .map(folder -> Path.of(folder, "chromium"))
        .filter(Files::isExecutable)
        .findFirst()
        .orElseThrow(
            () ->
                Boolean.parseBoolean(System.getenv("DEICE_REQUIRE_TOOLS"))
                    ? new IllegalStateException(remedy)
                    : new TestAbortedException(remedy));
  }
}
