package dev.deice.cli.cron;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WebhookTest {
  @Test
  void theEnvironmentsUrlIsUsedAndNotShown() throws IOException {
    // Bound and not listening, so that it refuses and no other program can take the port.
    try (var refusing = new Socket()) {
      refusing.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String url = "http://127.0.0.1:" + refusing.getLocalPort() + "/secret\r\n";

      assertThatThrownBy(() -> Webhook.of("", Map.of(Webhook.VARIABLE, url)).post("{}"))
          .hasMessageContaining("refused")
          .hasMessageNotContainingAny("secret", "127.0.0.1")
          .hasNoCause();
    }
    assertThatThrownBy(() -> Webhook.of("", Map.of())).hasMessageContaining("Set DEICE_NOTIFY_URL");
  }

  @Test
  void aServerThatNeverAnswersIsGivenUp() throws IOException {
    try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      var url = URI.create("http://127.0.0.1:" + silent.getLocalPort());

      assertThatThrownBy(() -> new Webhook(url, Duration.ofMillis(50)).post("{}"))
          .hasMessageContaining("did not answer");
    }
  }
}
