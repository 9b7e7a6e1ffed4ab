package com.hypixel.hytale.component.system;

public abstract class EcsEvent {}
