package wayhold.plugin;

import com.hypixel.hytale.server.core.entity.damage.DamageDataComponent;
import java.time.Instant;

/**
 * Notices damage by the time that the game notes for it. A system would hear of it sooner, but registering or removing
 * one while the worlds run can deadlock the server.
 */
final class Hurts {
    private Hurts() {}

    static void report(LivePlayer live, Reports reports) {
        Visit visit = live.visit();
        DamageDataComponent damage = live.get(DamageDataComponent.getComponentType());
        Instant last = damage == null ? null : damage.getLastDamageTime();
        if (last != null && !last.equals(visit.lastDamage)) {
            visit.lastDamage = last;
            reports.send(Reports.line("hurt", visit.player, visit.session.fence));
        }
    }
}
