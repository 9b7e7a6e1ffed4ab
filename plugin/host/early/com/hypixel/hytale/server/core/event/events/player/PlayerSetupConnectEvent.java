package com.hypixel.hytale.server.core.event.events.player;

import standin.Arrival;

public class PlayerSetupConnectEvent extends Arrival {
    public void setReason(String reason) {
        this.reason = reason;
    }
}
