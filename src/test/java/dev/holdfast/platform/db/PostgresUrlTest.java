package dev.holdfast.platform.db;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.platform.config.Secret;
import io.vertx.pgclient.PgConnectOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresUrlTest {
    @Test
    void aPasswordKeepsItsOddCharactersAndStaysOutOfTheJdbcUrl() {
        Secret url = new Secret("postgres://me:a+b$%2Fc@db_1/my%20db");
        PgConnectOptions options = PostgresUrl.parse(url);

        assertThat(options.getPassword()).isEqualTo("a+b$/c");
        assertThat(options.getHost()).isEqualTo("db_1");
        assertThat(options.getDatabase()).isEqualTo("my db");
        assertThat(new PostgresUrl(url).jdbc())
                .startsWith("jdbc:postgresql://db_1:5432/my+db?")
                .doesNotContain("a+b");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mysql://u:hunter2@h/d",
                "jdbc:postgresql://h/d?password=hunter2",
                "postgresql://u:hunter2/@h/d",
                "postgresql://u:hunter2%@h/d",
                "postgresql://u:hunter2@h:99999/d",
                "postgresql://u:hunter2@a,b/d",
                "postgresql://u:hunter2@h/d?ssl=true",
                "postgresql://u:hunter2@h/d?sslmode=yes",
                "postgresql://u:hunter2@h/d?sslmode=verify-full"
            })
    void aBadUrlIsRefusedWithoutItsPassword(String url) {
        assertThatThrownBy(() -> PostgresUrl.parse(new Secret(url)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageNotContaining("hunter2");
    }
}
